#include "harness/sources/plain_source.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "core/model/error.hpp"

namespace muster {

PlainSource::PlainSource(EventLoop& loop, int world_size, std::vector<event::SuiteOrder> tests,
                         const std::string& filter, Sink sink)
    : UnpacedSource(world_size, std::move(sink)),
      loop_(loop),
      tests_(std::move(tests)),
      flags_("--gtest_filter=" + filter + "\n"),
      ranks_(world_size) {}

void PlainSource::prepare(int rank, Launch& launch) {
  Rank& self = ranks_.at(rank);
  self.listener = Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int port = bind_to_loopback(self.listener.get());
  if (::listen(self.listener.get(), SOMAXCONN) != 0)
    throw MachineError("cannot listen for a rank: " + last_error());
  self.accepting =
      loop_.watch(self.listener.get(), EventLoop::Ready::to_read, [this, rank] { accept(rank); });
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
      next != nullptr && next->step.kind == StepKind::exit && !draining_) {
    draining_ =
        loop_.watch(last_gate_.fd(), EventLoop::Ready::to_read, [this] { last_gate_.drain(); });
  }
  UnpacedSource::broadcast(order);
}

bool PlainSource::accept(int rank) {
  Rank& self = ranks_[rank];
  Descriptor socket(::accept4(self.listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket && (errno == EMFILE || errno == ENFILE))
    throw MachineError("cannot accept a rank: " + last_error());
  if (!socket) return false;
  self.connections.push_back({std::move(socket), GoogleTestStream(tests_), {}});
  Connection& connection = self.connections.back();
  connection.reading = loop_.watch(connection.socket.get(), EventLoop::Ready::to_read,
                                   [this, rank, &connection] { receive(rank, connection); });
  return true;
}

bool PlainSource::receive(int rank, Connection& connection) {
  Rank& self = ranks_[rank];
  std::array<char, 1 << 16> chunk;
  const ssize_t got = ::recv(connection.socket.get(), chunk.data(), chunk.size(), 0);
  if (got <= 0) {
    if (got == 0 || errno != EAGAIN) close(rank, connection);
    return false;
  }
  // GoogleTest leaves Nagle's algorithm on, so its next line waits for this acknowledgement.
  const int on = 1;
  ::setsockopt(connection.socket.get(), IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  if (self.drained || (self.own != nullptr && self.own != &connection)) return true;
  std::vector<Event> events = connection.stream.feed({chunk.data(), static_cast<std::size_t>(got)});
  if (!connection.stream.is_running_tests()) return true;
  self.own = &connection;
  self.mistaken = connection.stream.mistaken();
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
  while (accept(rank)) {
  }
  while (!self.connections.empty()) {
    const std::size_t open = self.connections.size();
    if (!receive(rank, self.connections.front()) && self.connections.size() == open)
      close(rank, self.connections.front());
  }
  self.drained = true;
  if (self.mistaken) add(rank, {event::MistakenSkip{*self.mistaken}});
  add(rank, {exit});
}

}  // namespace muster
