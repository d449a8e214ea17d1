#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/model/event.hpp"
#include "harness/supervise/nccl_lineup.hpp"
#include "harness/supervise/observations.hpp"

namespace muster {

/// Follows all ranks through one step: completes their host collectives, notices the first cause
/// of trouble, and in the end gives each rank's result.
class StepJudge {
 public:
  StepJudge(const Assignment& assignment, StepId step, bool gpu, NcclLineup& lineup);

  /// Returns what every rank must be told, if anything.
  std::optional<Order> on(int rank, Event event, Seconds elapsed);

  /// Due once, when some ranks wait for the others to leave the test's body, and all have.
  std::optional<Order> take_tear_down();

  /// Null unless every rank waits for a turn that can still be taken.
  const event::AwaitsTurn* awaited_turn() const;
  /// Returns the order that ends that wait.
  std::optional<Order> end_wait_for_turn();

  /// The step's limit has passed.
  void time_out(Seconds limit);

  /// Every rank waits, in calls that do not match, or one waits for a rank that has freed the
  /// communicator. `declare_deadlock` makes that the cause.
  bool deadlocked() const;
  std::optional<Order> declare_deadlock();

  /// The step cannot pass, and the ranks that still run have been told to stop waiting.
  bool cancelled() const { return cause_ != Cause::none; }
  bool any_failed() const;

  /// The ranks have diverged, and those yet to make their call could change who is blamed.
  bool blame_is_open() const;

  /// The step is cancelled, and each running rank is in an NCCL call that can never complete, or
  /// in a call with a rank that is.
  bool only_stuck_ranks_remain() const;

  /// Ranks that have neither finished nor exited.
  std::vector<int> unsettled() const;
  bool all_settled() const { return settled_count_ == ranks_.size(); }
  bool has_stack(int rank) const { return ranks_.at(rank).stack.has_value(); }

  /// Every rank is alive, waits for the next step, and can run it.
  bool group_is_fit() const;

  /// Where most of the ranks go next, if they choose that themselves.
  std::optional<StepId> next_step() const;

  /// How many notes are kept of one rank.
  static constexpr std::size_t most_notes = 100;
  std::size_t note_count(int rank) const { return ranks_.at(rank).notes.size(); }

  std::vector<RankResult> results(Seconds elapsed, const Observations& observations) const;

 private:
  enum class Cause { none, failure, crash, host_divergence, nccl_divergence, time_out };

  struct Rank {
    bool finished = false;
    bool gone = false;           ///< dying, disconnected or exited
    std::size_t gone_after = 0;  ///< how many others had gone before it
    bool released = false;
    bool skipped = false;
    bool fatal = false;
    bool unfit = false;
    bool troubled = false;         ///< it had a failure, whoever's fault that was
    std::optional<Outcome> fault;  ///< what it is blamed for
    bool has_preload_failure = false;
    std::optional<event::Collective> waiting;
    bool skipped_before_call = false;
    std::optional<event::LeftBody> left_body;
    bool seems_to_wait = false;
    std::optional<event::Exited> exit;
    int fatal_signal = 0;
    std::optional<std::string> stack;
    std::vector<Note> notes;
    std::size_t notes_dropped = 0;
    std::optional<Seconds> duration;
    std::optional<StepId> next;
    Properties properties;
    std::vector<MeasurementRecord> measurements;

    bool settled() const { return exit.has_value() || (finished && !gone); }
    bool holds_tear_down() const { return left_body && left_body->waits; }
    void add(Note note);
  };

  struct Blame {
    Outcome outcome = Outcome::failed;  ///< of `ranks`, and of those held up if no rank has a fault
    std::vector<int> ranks;
    std::string text;
    bool overrides_failures = false;
  };

  // step_judge.cpp: following the events
  void record(int rank, Event&& event);
  void on_failure(int rank, event::Failed&& failure);
  bool is_own_failure(int rank, bool fatal) const;
  void on_finished(int rank, event::Finished&& finished);
  void on_gone(int rank);
  void blame_simultaneous_death(Rank& self, Seconds elapsed);
  void cancel(Cause cause, std::string why);
  void diverge(Cause kind);
  bool host_calls_disagree(const Rank& changed) const;
  void refuse_if_too_large();
  std::optional<Order> complete_collective();
  std::string nccl_standing(int rank) const;

  // step_results.cpp: the verdict on each rank
  Blame blame() const;
  Blame host_divergence() const;
  Blame time_out_blame() const;
  std::optional<Blame> left_waiting() const;
  std::vector<int> lone_skippers() const;
  std::vector<bool> died_with_a_peer() const;
  std::vector<Note> notes_of(const Rank& rank, std::optional<event::Exited::Way> way) const;

  const Assignment& assignment_;
  StepId step_;
  bool gpu_;
  bool allow_partial_skips_;
  NcclLineup& lineup_;
  std::vector<Rank> ranks_;
  std::size_t settled_count_ = 0;
  std::size_t gone_count_ = 0;
  std::size_t waiting_count_ = 0;
  bool asked_for_withheld_ = false;
  std::optional<event::AwaitsTurn> turn_;
  bool any_holds_tear_down_ = false;
  std::size_t collectives_done_ = 0;
  Seconds last_collective_{};
  Cause cause_ = Cause::none;
  std::optional<order::Cancel> unsent_cancel_;
  Seconds limit_{};
  std::optional<Seconds> first_failure_;
  bool timed_out_ = false;
  std::vector<std::string> standing_at_deadlock_;
  std::optional<NcclLineup::Finding> desertion_;
};

}  // namespace muster
