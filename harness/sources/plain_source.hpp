#pragma once

#include <list>
#include <vector>

#include "harness/launch/event_loop.hpp"
#include "harness/launch/memory_file.hpp"
#include "harness/launch/sockets.hpp"
#include "harness/sources/googletest_stream.hpp"
#include "harness/sources/preloaded_source.hpp"

namespace muster {

/// Ranks of a GoogleTest binary that is not linked with muster. Each is told to stream its results
/// to a port of its own on loopback. The preloaded library sends them by its own connection
/// instead, and holds the rank between steps.
class PlainSource : public PreloadedSource {
 public:
  explicit PlainSource(const SourceSetup& setup);

  void prepare(int rank, Launch& launch) override;
  void begin() override;
  void broadcast(const Order& order) override;
  void exited(int rank, event::Exited exit) override;
  std::optional<int> pid(int rank) const override;

 private:
  /// From the rank, or from the child of one of its death tests.
  struct Connection {
    Descriptor socket;
    EventLoop::Watch reading;
    std::string opening;  ///< what it has sent before any event
  };
  struct Rank {
    std::optional<Acceptor> acceptor;
    std::list<Connection> connections;
    std::optional<GoogleTestStream> stream;  ///< set once the tests have started
    /// Whichever of the two brings the stream, while it is open.
    const Connection* connection = nullptr;
    Process* process = nullptr;
    bool is_held = false;
    std::size_t steps_finished = 0;
  };

  void take(int rank, Process& process, Event event) override;
  void closed(int rank, const Process& process) override;
  void take_line(int rank, Process& process, const event::Streamed& streamed);
  void feed(int rank, std::string_view bytes);
  void let_go_if_due(Rank& self) const;

  void attach(int rank, Descriptor socket);
  /// False once there is nothing more for now.
  bool receive(int rank, Connection& connection);
  void close(int rank, const Connection& connection);

  EventLoop& loop_;
  std::vector<event::SuiteOrder> tests_;
  int rounds_;
  std::vector<LackingTest> lacking_;
  std::optional<MemoryFile> flag_file_;
  std::vector<std::string> flags_;
  std::vector<Rank> ranks_;
  std::size_t steps_begun_ = 1;
  std::string shake_;  ///< the variation of the step that has begun last
};

}  // namespace muster
