#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "harness/supervise/assignment.hpp"
#include "harness/supervise/case_results.hpp"
#include "harness/supervise/nccl_lineup.hpp"
#include "harness/supervise/step_judge.hpp"
#include "harness/supervise/step_sequence.hpp"

namespace muster {

/// Leads one group through its steps. Events and the time go in and commands come out; it does no
/// I/O and reads no clock. Each assigned case gets one Result, or is left in `unfinished`.
class Supervisor {
 public:
  /// The ranks are being started at `now`.
  Supervisor(Assignment assignment, Time now);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  Commands on_event(int rank, Event event, Time now);

  /// Observations cause no commands. They go into the results of the steps that end after them.
  Observations& observations() { return observations_; }

  /// When `on_time` is next due. Calling it earlier does no harm.
  std::optional<Time> deadline() const;
  Commands on_time(Time now);

  /// Ends a Hold.
  Commands resume(Time now);

  /// Answers a TurnWanted. Does nothing if the step has gone wrong since.
  Commands give_turn(order::Turn turn, Time now);

  /// Ends the group at once. The step in flight gets a result only if it has gone wrong already.
  Commands interrupt(Time now);

  /// Starts no further test.
  void stop_after_step() { stop_requested_ = true; }

  /// Every rank has exited.
  bool over() const { return exited_ == assignment_.world_size; }

  /// The cases that another group must run.
  std::vector<AssignedCase> unfinished() const;

 private:
  enum class Phase { running, holding, awaiting_stacks, winding_down, killed };

  void take_event(int rank, Event event, Time now);
  void begin_step(PlannedStep step, Time now);
  void advance(Time now);
  void follow_wait_for_turn(Time now);
  void ask_for_stacks(Time now);
  void conclude(Time now);
  bool record_step(const std::vector<RankResult>& results, Outcome outcome);
  bool plan_steps();
  bool is_unplanned(const StepId& step) const;
  void refuse_unplanned(const StepId& step);
  void retire(bool gently, Time now);
  void kill();

  void give_result(std::size_t position, std::vector<RankResult> results);
  void give_entry(command::Entry entry);
  void resolve_until(StepKind end, const std::vector<RankResult>& results);
  void resolve_all(const std::vector<RankResult>& results);
  void abandon_cases(const std::string& cause);
  std::optional<Attempt> attempt() const;

  Assignment assignment_;
  NcclLineup lineup_;
  Observations observations_;
  std::vector<event::Registered> registered_;
  std::vector<PlannedStep> steps_;
  std::size_t next_step_ = 0;
  std::size_t round_begins_ = 0;  ///< as positions in the assignment's cases
  std::size_t round_end_ = 0;
  std::vector<bool> resolved_;
  std::size_t resolved_count_ = 0;
  /// What the ranks said when all of them skipped the suite, or the whole program.
  std::optional<std::vector<RankResult>> skipping_;

  Phase phase_ = Phase::running;
  PlannedStep step_;
  std::optional<StepJudge> judge_;
  Time began_;
  Time limit_began_;  ///< later, if a debugger has held the step up
  Seconds limit_{};
  std::optional<Time> awaits_turn_since_;
  std::optional<Time> cancelled_at_;
  std::optional<Time> stuck_since_;
  std::optional<Time> deadlocked_since_;
  Time phase_ends_;
  int exited_ = 0;
  bool stop_requested_ = false;
  Commands commands_;
};

}  // namespace muster
