#include "harness/cluster/agent_connections.hpp"

#include <algorithm>

#include "core/model/error.hpp"
#include "core/model/needs.hpp"
#include "core/os/descriptor.hpp"
#include "core/text/phrases.hpp"

namespace muster {

AgentConnections::AgentConnections(LauncherSession& session, const Tasks& tasks, Listener listener)
    : session_(session), listener_(std::move(listener)), expected_(tasks.count()) {
  allow_descriptors_for(expected_, RankListener::most_strangers + 64);
  launch_ = session.launch_agents(tasks, [this](const protocol::Greeting& greeting, auto channel) {
    attach(greeting.rank, std::move(channel));
  });
}

AgentConnections::~AgentConnections() {
  agents_.clear();
  session_.end_launch(std::move(launch_), stuck_);
}

void AgentConnections::attach(int task, std::unique_ptr<Channel> channel) {
  if (task < 0 || task >= (expected_ > 0 ? expected_ : largest_world)) return;
  if (task >= size()) agents_.resize(task + 1);
  Agent& agent = agents_[task];
  if (agent.channel || agent.hello) return;
  channel->when_readable([this, task] { receive(task); });
  const int fd = channel->fd();
  agent = {std::move(channel), std::nullopt, peer_address(fd), local_address(fd), session_.now()};
}

void AgentConnections::receive(int task) {
  Agent& agent = agents_[task];
  const Channel::Got got = agent.channel->read();
  if (got == Channel::Got::bytes) agent.heard = session_.now();
  try {
    for (std::optional<std::string_view> body; agent.channel && (body = agent.channel->next());) {
      relay::ToRunner message = relay::decode_to_runner(*body);
      if (std::holds_alternative<relay::Hello>(message) == agent.hello.has_value())
        throw protocol::ProtocolError("a message is out of turn");
      if (auto* hello = std::get_if<relay::Hello>(&message)) {
        take_hello(task, std::move(*hello));
      } else if (const auto* error = std::get_if<relay::NodeError>(&message)) {
        throw MachineError("on " + agent.hello->host + ": " + error->text);
      } else if (!std::holds_alternative<relay::Heartbeat>(message)) {
        listener_.heard(task, std::move(message));
      }
    }
  } catch (const protocol::ProtocolError& error) {
    return lose(task, false, std::string("sent garbage: ") + error.what());
  }
  if (got == Channel::Got::end && agent.channel) lose(task, false, "hung up");
}

void AgentConnections::take_hello(int task, relay::Hello hello) {
  if (expected_ == 0 && hello.tasks >= size() && hello.tasks <= largest_world) {
    expected_ = hello.tasks;
    allow_descriptors_for(expected_, RankListener::most_strangers + 64);
  }
  if (hello.tasks != expected_) {
    broken_ =
        "started " + counted(hello.tasks, "task") + " in place of " + std::to_string(expected_);
  }
  agents_[task].hello = std::move(hello);
  if (++answered_ == expected_) stuck_ = false;
}

void AgentConnections::lose(int task, bool silent, const std::string& why) {
  Agent& agent = agents_[task];
  agent.channel.reset();
  if (!agent.hello) return;  // it may connect again
  stuck_ = stuck_ || silent;
  if (!broken_) broken_ = "lost its task on " + agent.hello->host + ", which " + why;
  listener_.lost(task, silent, why);
}

void AgentConnections::fail(const std::string& what) {
  stuck_ = true;
  const std::string said = launch_.run->output_excerpt();
  throw MachineError(session_.launcher().program + " " + what +
                     (said.empty() ? "" : ". It said:\n" + said));
}

bool AgentConnections::is_complete() {
  check_for_silence();
  // A launcher that is giving up ends its tasks first, and then says why.
  const auto exit = broken_ ? launch_.run->process().wait_for(std::chrono::seconds(3))
                            : launch_.run->process().poll();
  if (exit) fail(describe_exit(*exit) + " before the ranks had started");
  if (broken_) fail(*broken_);
  if (expected_ > 0 && answered_ == expected_) return true;
  if (!session_.is_open_to_network() && launch_.run->has_listen_request())
    session_.open_to_network();
  const Seconds limit = session_.options().start_limit;
  if (limit > Seconds::zero() && session_.now() - began_ > limit) {
    fail("had started " + counted(answered_, "task") +
         (expected_ > 0 ? " of " + std::to_string(expected_) : "") + " after " +
         decimal(limit.count()) + " s, which is --probe-timeout");
  }
  return false;
}

void AgentConnections::check_for_silence() {
  const Time now = session_.now();
  if (now - checked_ < tick) return;
  checked_ = now;
  const Seconds limit = session_.options().node_timeout;
  const auto is_silent = [&](int task, Seconds span) {
    const Agent& agent = agents_[task];
    if (agent.channel && now - agent.heard > span) receive(task);  // the loop may be behind
    return agent.channel && now - agent.heard > span;
  };
  const std::string why = "has been silent for " + decimal(limit.count()) + " s";
  for (int task = 0; task < size(); ++task) {
    if (!is_silent(task, limit)) continue;
    std::vector<int> neighbours;
    for (int other = 0; other < size() && agents_[task].hello; ++other) {
      const Agent& agent = agents_[other];
      if (agent.channel && agent.hello && agent.hello->node_id == hello(task).node_id)
        neighbours.push_back(other);
    }
    const bool whole_node = !agents_[task].address.empty() && !neighbours.empty() &&
                            std::all_of(neighbours.begin(), neighbours.end(),
                                        [&](int other) { return is_silent(other, limit / 2); });
    stuck_ = true;
    for (const int other : whole_node ? neighbours : std::vector{task})
      lose(other, whole_node, why);
  }
}

}  // namespace muster
