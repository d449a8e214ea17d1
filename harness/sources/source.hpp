#pragma once

#include <functional>
#include <optional>

#include "core/model/event.hpp"
#include "core/model/listing.hpp"
#include "harness/launch/child.hpp"
#include "harness/sources/rank_listener.hpp"
#include "harness/supervise/assignment.hpp"

namespace muster {

struct LackingTest {
  std::string name;
  std::vector<int> ranks;  ///< that do not have it
};

/// What a source must know of a group's program.
struct Program {
  ProgramKind kind = ProgramKind::command;
  order::Welcome welcome;
  std::vector<event::SuiteOrder> tests;  ///< that it will run, unless it tells them itself
  bool restarted = false;  ///< a wrapper starts all ranks again for each of its passes
  bool preload = false;
  std::vector<LackingTest> lacking;
};

/// Where a group's events come from, and where its orders go. A source knows the kind of program;
/// RankProcesses starts the processes and notices their exits.
class Source {
 public:
  using Sink = std::function<void(int rank, Event event)>;

  virtual ~Source() = default;

  /// Adds whatever a rank needs in order to report.
  virtual void prepare(int /*rank*/, Launch& /*launch*/) {}

  /// The rank's processes are the descendants of this one.
  virtual void started(int /*rank*/, int /*keeper*/) {}

  /// Every rank has been started.
  virtual void begin() {}

  virtual void broadcast(const Order& order) = 0;

  /// Answered by an event::Stacks, unless the rank is dead.
  virtual void ask_for_stacks(int rank) = 0;

  /// Stops linked ranks and all that they have started, or lets them go on.
  virtual void suspend(bool /*is_suspended*/) {}

  /// Called at least ten times a second.
  virtual void on_time() {}

  /// Gives the sink all that is left to tell of the rank, and then its exit.
  virtual void exited(int rank, event::Exited exit) = 0;

  /// The ranks are being killed, and no order will follow.
  virtual void abandon() {}

  /// Of the rank itself and not of its wrapper, where the source knows it.
  virtual std::optional<int> pid(int /*rank*/) const { return std::nullopt; }
};

/// What every source is made from. A runner or an agent has one listener for all of them.
struct SourceSetup {
  EventLoop& loop;
  RankListener& listener;
  const Program& program;
  int first_rank = 0;  ///< of those that the source follows, which it numbers from 0
  int rank_count = 1;
  Source::Sink sink;
};

}  // namespace muster
