#include "harness/sources/plain_source.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <set>

#include "core/text/filter.hpp"

namespace muster {
namespace {

void let_go(Channel& channel, const std::string& shake = {}) {
  order::Proceed order;
  order.shake = shake;
  channel.send(protocol::encode(Order(std::move(order))));
}

bool has_disabled_test(const event::SuiteOrder& suite) {
  return std::any_of(suite.tests.begin(), suite.tests.end(), is_disabled);
}

}  // namespace

PlainSource::PlainSource(const SourceSetup& setup)
    : PreloadedSource(setup),
      loop_(setup.loop),
      tests_(setup.program.tests),
      rounds_(setup.program.welcome.rounds),
      lacking_(setup.program.lacking),
      flags_{"--gtest_filter=" + setup.program.welcome.filter},
      ranks_(setup.rank_count) {
  // Only where Linux leaves no choice, since a GoogleTest that is built with Abseil has no such
  // flag.
  constexpr std::size_t longest_argument = 120 << 10;
  if (flags_[0].size() > longest_argument)
    flags_[0] = "--gtest_flagfile=" + flag_file_.emplace(flags_[0] + "\n").path();
  if (rounds_ > 1) flags_.push_back("--gtest_repeat=" + std::to_string(rounds_));
  if (std::any_of(tests_.begin(), tests_.end(), has_disabled_test))
    flags_.emplace_back("--gtest_also_run_disabled_tests");
}

void PlainSource::prepare(int rank, Launch& launch) {
  PreloadedSource::prepare(rank, launch);
  Descriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const std::string port = std::to_string(bind_to_loopback(listener.get()));
  ranks_.at(rank).acceptor.emplace(
      loop_, std::move(listener), "a rank",
      [this, rank](Descriptor socket) { attach(rank, std::move(socket)); });
  launch.command.insert(launch.command.end(), flags_.begin(), flags_.end());
  launch.command.push_back("--gtest_stream_result_to=127.0.0.1:" + port);
  if (launch.environment.contains(protocol::preload_variable))
    launch.environment[protocol::preload_variable] += ":" + port;
}

void PlainSource::begin() {
  for (int rank = 0; rank < world_size(); ++rank) {
    std::set<std::string> absent;
    for (const LackingTest& test : lacking_) {
      if (std::count(test.ranks.begin(), test.ranks.end(), rank_in_world(rank)) > 0)
        absent.insert(test.name);
    }
    event::Registered own{.order = tests_};
    for (event::SuiteOrder& suite : own.order)
      std::erase_if(suite.tests, [&](const std::string& name) { return absent.contains(name); });
    add(rank, {std::move(own)});
  }
}

void PlainSource::broadcast(const Order& order) {
  if (const auto* next = std::get_if<order::Proceed>(&order)) {
    shake_ = next->shake;
    ++steps_begun_;
    for (Rank& rank : ranks_) let_go_if_due(rank);
  }
  UnpacedSource::broadcast(order);
}

std::optional<int> PlainSource::pid(int rank) const {
  const Process* own = ranks_.at(rank).process;
  return own != nullptr ? std::optional(own->pid) : std::nullopt;
}

void PlainSource::let_go_if_due(Rank& self) const {
  if (!self.is_held || self.steps_finished >= steps_begun_) return;
  self.is_held = false;
  let_go(*self.process->channel, shake_);
}

void PlainSource::take(int rank, Process& process, Event event) {
  if (const auto* streamed = std::get_if<event::Streamed>(&event))
    return take_line(rank, process, *streamed);
  const auto* dying = std::get_if<event::Dying>(&event);
  if (dying != nullptr && !process.is_command && ranks_[rank].process != &process)
    return remark_on_crash(rank, process, *dying);
  add(rank, {std::move(event)});
}

void PlainSource::take_line(int rank, Process& process, const event::Streamed& streamed) {
  Rank& self = ranks_[rank];
  if (!self.stream) {
    self.stream.emplace(tests_, rounds_);
    self.process = &process;
  }
  // A wrapper has started the binary once more, and only its first run counts.
  if (self.process != &process) return streamed.holds ? let_go(*process.channel) : void();
  feed(rank, streamed.line);
  self.is_held = self.is_held || streamed.holds;
  let_go_if_due(self);
}

void PlainSource::feed(int rank, std::string_view bytes) {
  Rank& self = ranks_[rank];
  std::vector<Event> events = self.stream->feed(bytes);
  for (const Event& event : events)
    self.steps_finished += std::holds_alternative<event::Finished>(event) ? 1 : 0;
  add(rank, std::move(events));
}

void PlainSource::closed(int rank, const Process& process) {
  Rank& self = ranks_[rank];
  if (self.process != &process) return;
  self.process = nullptr;
  self.is_held = false;
  add(rank, {event::Disconnected{}});
}

void PlainSource::attach(int rank, Descriptor socket) {
  Connection& connection = ranks_[rank].connections.emplace_back(Connection{std::move(socket)});
  connection.reading = loop_.watch(connection.socket.get(), EventLoop::Ready::to_read,
                                   [this, rank, &connection] { receive(rank, connection); });
}

bool PlainSource::receive(int rank, Connection& connection) {
  Rank& self = ranks_[rank];
  const auto bytes = read_available(connection.socket.get());
  if (!bytes) close(rank, connection);
  if (!bytes || bytes->empty()) return false;
  // GoogleTest leaves Nagle's algorithm on, so its next line waits for this acknowledgement.
  const int on = 1;
  ::setsockopt(connection.socket.get(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  if (self.connection == &connection) {
    feed(rank, *bytes);
  } else if (constexpr std::size_t longest_opening = 1024;
             !self.stream && connection.opening.size() < longest_opening) {
    connection.opening += *bytes;
    if (connection.opening.find("\nevent=") == std::string::npos) return true;
    self.stream.emplace(tests_, rounds_);
    self.connection = &connection;
    feed(rank, connection.opening);
  }
  return true;
}

void PlainSource::close(int rank, const Connection& connection) {
  Rank& self = ranks_[rank];
  const bool was_the_stream = self.connection == &connection;
  self.connections.remove_if([&](const Connection& other) { return &other == &connection; });
  if (!was_the_stream) return;
  self.connection = nullptr;
  add(rank,
      {event::Remarked{{.text = "ran without muster's preloaded library, so its stack and its "
                                "calls are unknown, and it may have been ahead of its peers"}},
       event::Disconnected{}});
}

void PlainSource::exited(int rank, event::Exited exit) {
  Rank& self = ranks_.at(rank);
  drain(rank);
  while (self.acceptor && self.acceptor->accept()) {
  }
  while (!self.connections.empty()) {
    const std::size_t open = self.connections.size();
    if (!receive(rank, self.connections.front()) && self.connections.size() == open)
      close(rank, self.connections.front());
  }
  add(rank, {exit});
}

}  // namespace muster
