#pragma once

#include <chrono>
#include <list>
#include <vector>

#include "harness/launch/event_loop.hpp"
#include "harness/launch/memory_file.hpp"
#include "harness/launch/sockets.hpp"
#include "harness/sources/googletest_stream.hpp"
#include "harness/sources/unpaced_source.hpp"

namespace muster {

/// Ranks of a GoogleTest binary that is not linked with muster. Each streams its results to a port
/// of its own on loopback.
class PlainSource : public UnpacedSource {
 public:
  explicit PlainSource(const SourceSetup& setup);

  void prepare(int rank, Launch& launch) override;
  void begin() override;
  void broadcast(const Order& order) override;
  void on_time() override;
  void exited(int rank, event::Exited exit) override;

 private:
  /// From the rank, or from the child of one of its death tests.
  struct Connection {
    Descriptor socket;
    GoogleTestStream stream;
    EventLoop::Watch reading;
  };
  struct Rank {
    std::optional<Acceptor> acceptor;
    std::list<Connection> connections;
    Connection* own = nullptr;
    bool drained = false;
    std::chrono::steady_clock::time_point last_heard;
  };

  void attach(int rank, Descriptor socket);
  /// False once there is nothing more for now.
  bool receive(int rank, Connection& connection);
  void close(int rank, Connection& connection);

  EventLoop& loop_;
  std::vector<event::SuiteOrder> tests_;
  MemoryFile flags_;
  /// GoogleTest's XML report goes to this pipe. A rank that is done blocks on it until its peers
  /// are.
  FullPipe last_gate_{loop_};
  std::vector<Rank> ranks_;
};

}  // namespace muster
