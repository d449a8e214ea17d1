#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "harness/launch/memory_file.hpp"
#include "harness/sources/linked_source.hpp"

namespace muster {

/// The test's own frames in what Python's faulthandler wrote, innermost first: those of the thread
/// that crashed if `crashed`, and else of the main thread.
std::string python_stack_in(std::string_view dump, bool crashed);

/// Ranks of pytest, whose plugin speaks as a linked rank does. But no Python runs in a crash, or
/// while a hung call holds the interpreter's lock, so their stacks are then read from a file.
class PytestSource : public Source {
 public:
  explicit PytestSource(const SourceSetup& setup);

  void prepare(int rank, Launch& launch) override;
  void started(int rank, int keeper) override { linked_.started(rank, keeper); }
  void broadcast(const Order& order) override { linked_.broadcast(order); }
  void ask_for_stacks(int rank) override;
  void suspend(bool is_suspended) override { linked_.suspend(is_suspended); }
  void on_time() override;
  void exited(int rank, event::Exited exit) override { linked_.exited(rank, exit); }
  std::optional<int> pid(int rank) const override { return linked_.pid(rank); }

 private:
  struct Rank {
    MemoryFile dump;
    std::optional<Time> asked;                 ///< for its stack, until it answers
    std::optional<event::Stacks> python_part;  ///< while the native stacks are being read
    bool signalled = false;
    bool gave_dying_stack = false;
  };

  void take(int rank, Event event);

  Sink sink_;
  std::deque<Rank> ranks_;
  LinkedSource linked_;
};

}  // namespace muster
