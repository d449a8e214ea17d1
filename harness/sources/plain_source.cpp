#include "harness/sources/plain_source.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace muster {

PlainSource::PlainSource(const SourceSetup& setup)
    : UnpacedSource(setup.rank_count, setup.sink),
      loop_(setup.loop),
      tests_(setup.program.tests),
      flags_("--gtest_filter=" + setup.program.welcome.filter + "\n"),
      ranks_(setup.rank_count) {}

void PlainSource::prepare(int rank, Launch& launch) {
  Descriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int port = bind_to_loopback(listener.get());
  ranks_.at(rank).acceptor.emplace(
      loop_, std::move(listener), "a rank",
      [this, rank](Descriptor socket) { attach(rank, std::move(socket)); });
  launch.command.insert(launch.command.end(),
                        {"--gtest_flagfile=" + flags_.path(), "--gtest_also_run_disabled_tests",
                         "--gtest_stream_result_to=127.0.0.1:" + std::to_string(port),
                         "--gtest_output=xml:" + last_gate_.path()});
  // As a flag, it would stop a GoogleTest that is too old to know it.
  launch.environment["GTEST_FAIL_FAST"] = "1";
}

void PlainSource::begin() {
  for (int rank = 0; rank < world_size(); ++rank) add(rank, {event::Registered{.order = tests_}});
}

void PlainSource::broadcast(const Order& order) {
  if (const auto* next = std::get_if<order::Proceed>(&order);
      next != nullptr && next->step.kind == StepKind::exit) {
    last_gate_.drain();
  }
  UnpacedSource::broadcast(order);
}

void PlainSource::attach(int rank, Descriptor socket) {
  Rank& self = ranks_[rank];
  self.connections.push_back({std::move(socket), GoogleTestStream(tests_), {}});
  Connection& connection = self.connections.back();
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
  if (self.drained || (self.own != nullptr && self.own != &connection)) return true;
  std::vector<Event> events = connection.stream.feed(*bytes);
  if (!connection.stream.is_running_tests()) return true;
  self.own = &connection;
  self.last_heard = std::chrono::steady_clock::now();
  add(rank, std::move(events));
  return true;
}

void PlainSource::close(int rank, Connection& connection) {
  Rank& self = ranks_[rank];
  std::vector<Event> events;
  if (self.own == &connection) {
    events = connection.stream.ended();
    events.emplace_back(event::Disconnected{});
    self.own = nullptr;
    self.drained = true;
  }
  self.connections.remove_if([&](const Connection& other) { return &other == &connection; });
  add(rank, std::move(events));
}

void PlainSource::on_time() {
  // Fail-fast passes over a test within microseconds of starting it.
  constexpr std::chrono::milliseconds silence(300);
  const auto now = std::chrono::steady_clock::now();
  for (int rank = 0; rank < world_size(); ++rank) {
    Rank& self = ranks_[rank];
    if (self.own == nullptr || now - self.last_heard < silence) continue;
    self.last_heard = now;
    if (!receive(rank, *self.own) && self.own != nullptr) add(rank, self.own->stream.fell_silent());
  }
}

void PlainSource::exited(int rank, event::Exited exit) {
  Rank& self = ranks_.at(rank);
  while (self.acceptor && self.acceptor->accept()) {
  }
  while (!self.connections.empty()) {
    const std::size_t open = self.connections.size();
    if (!receive(rank, self.connections.front()) && self.connections.size() == open)
      close(rank, self.connections.front());
  }
  self.drained = true;
  add(rank, {exit});
}

}  // namespace muster
