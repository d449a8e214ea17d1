#include "harness/run/linked_source.hpp"

#include "core/os/process.hpp"

namespace muster {

LinkedSource::LinkedSource(Switchboard& switchboard, int group, int world_size,
                           const order::Welcome& welcome, Sink sink)
    : switchboard_(switchboard),
      group_(group),
      sink_(std::move(sink)),
      address_(switchboard.expect(
          group,
          [this](const auto& greeting, auto channel) { attach(greeting, std::move(channel)); })),
      ranks_(world_size),
      awaited_(world_size),
      backlog_(protocol::encode(Order(welcome))) {}

void LinkedSource::prepare(int /*rank*/, Launch& launch) {
  launch.environment[protocol::connect_variable] = address_;
}

void LinkedSource::attach(const protocol::Greeting& greeting, std::unique_ptr<Channel> channel) {
  const int rank = greeting.rank;
  // A later incarnation could not rejoin peers that have moved on.
  if (rank < 0 || rank >= static_cast<int>(ranks_.size()) || !ranks_[rank].expected) return;
  --awaited_;
  channel->send(backlog_);
  channel->when_readable([this, rank] { receive(rank); });
  ranks_[rank] = {std::move(channel), greeting.pid, false};
}

bool LinkedSource::receive(int rank) {
  Channel& channel = *ranks_[rank].channel;
  const Channel::Got got = channel.read();
  try {
    while (const auto body = channel.next()) sink_(rank, protocol::decode_event(*body));
    if (got != Channel::Got::end) return got == Channel::Got::bytes;
  } catch (const protocol::ProtocolError& error) {
    sink_(rank, event::Remarked{{.text = std::string("wrote garbage to the runner's socket: ") +
                                         error.what()}});
  }
  disconnect(rank);
  return false;
}

void LinkedSource::disconnect(int rank) {
  ranks_[rank].channel.reset();
  sink_(rank, event::Disconnected{});
}

void LinkedSource::broadcast(const Order& order) {
  const std::string frame = protocol::encode(order);
  if (awaited_ > 0) backlog_ += frame;
  for (Rank& rank : ranks_) {
    if (rank.channel) rank.channel->send(frame);
  }
}

void LinkedSource::ask_for_stacks(int rank) {
  const Rank& self = ranks_.at(rank);
  if (self.expected) return sink_(rank, event::Stacks{"(it has not reached muster::init)"});
  if (!self.channel) return;
  const std::string state = process_status(*self.pid, "State");
  if (state.starts_with('T') || state.starts_with('t')) {
    return sink_(rank,
                 event::Stacks{"(it is stopped, by a signal such as SIGSTOP or by a debugger)"});
  }
  self.channel->send(protocol::encode(Order(order::GiveStacks{})));
}

void LinkedSource::drain(int rank) {
  Rank& self = ranks_.at(rank);
  self.expected = false;
  while (self.channel && receive(rank)) {
  }
  if (self.channel) disconnect(rank);
}

}  // namespace muster
