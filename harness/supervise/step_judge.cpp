#include "harness/supervise/step_judge.hpp"

#include <algorithm>
#include <utility>

#include "harness/supervise/vote.hpp"

namespace muster {

void StepJudge::Rank::add(Note note) {
  if (note == Note{}) return;
  if (notes.size() < most_notes) {
    notes.push_back(std::move(note));
  } else {
    ++notes_dropped;
  }
}

StepJudge::StepJudge(const Assignment& assignment, StepId step, bool gpu, NcclLineup& lineup)
    : assignment_(assignment),
      step_(std::move(step)),
      gpu_(gpu),
      allow_partial_skips_(step_.kind == StepKind::test && assignment.allow_partial_skips),
      lineup_(lineup),
      ranks_(assignment.world_size) {
  lineup_.next_step();
}

std::optional<Order> StepJudge::on(int rank, Event event, Seconds elapsed) {
  Rank& self = ranks_.at(rank);
  // Asking for a stack interrupts a sleep. What a rank does after that must not hide its hang.
  if (timed_out_ && !std::holds_alternative<event::Stacks>(event)) {
    const bool of_its_death =
        std::holds_alternative<event::Exited>(event) || std::holds_alternative<event::Dying>(event);
    if (!self.gone || !of_its_death) return std::nullopt;
  }
  settled_count_ -= self.settled() ? 1 : 0;
  record(rank, std::move(event));
  settled_count_ += self.settled() ? 1 : 0;
  if (self.settled() && !self.duration) self.duration = elapsed;
  if (assignment_.unpaced && cause_ == Cause::failure) blame_simultaneous_death(self, elapsed);

  if (!cancelled() && waiting_count_ > 0 && host_calls_disagree(self))
    diverge(Cause::host_divergence);
  if (!cancelled() && lineup_.used() &&
      lineup_.disagreement([this](int peer) { return nccl_standing(peer); })) {
    diverge(Cause::nccl_divergence);
  }
  if (!cancelled() && waiting_count_ == ranks_.size()) refuse_if_too_large();
  if (unsent_cancel_) return *std::exchange(unsent_cancel_, std::nullopt);
  auto delivery = complete_collective();
  if (delivery) last_collective_ = elapsed;
  return delivery;
}

std::optional<Order> StepJudge::take_tear_down() {
  const auto is_in_body = [](const Rank& rank) {
    return !rank.left_body && !rank.finished && !rank.gone;
  };
  if (!any_holds_tear_down_ || timed_out_ || std::any_of(ranks_.begin(), ranks_.end(), is_in_body))
    return std::nullopt;
  any_holds_tear_down_ = false;
  order::TearDown order;
  for (Rank& rank : ranks_) {
    if (!rank.left_body) continue;
    rank.left_body->waits = false;
    order.any_failed_as_expected |= rank.left_body->failed_as_expected;
  }
  return order;
}

const event::AwaitsTurn* StepJudge::awaited_turn() const {
  return turn_ && !cancelled() && waiting_count_ == ranks_.size() ? &*turn_ : nullptr;
}

std::optional<Order> StepJudge::end_wait_for_turn() {
  turn_.reset();
  return complete_collective();
}

void StepJudge::record(int rank, Event&& event) {
  Rank& self = ranks_[rank];
  std::visit(Overloaded{
                 [](event::Registered&) {},
                 [](event::Streamed&) {},
                 [](event::Shaken&) {},
                 [&](event::Blocked& blocked) { lineup_.note_blocked(rank, std::move(blocked)); },
                 [&](event::Failed& failure) { on_failure(rank, std::move(failure)); },
                 [&](event::Skipped& skip) {
                   if (self.released) return;
                   self.skipped = true;
                   self.add(std::move(skip.note));
                 },
                 [&](event::Remarked& remark) { self.add(std::move(remark.note)); },
                 [&](event::Measured& measured) {
                   self.measurements.push_back(std::move(measured.record));
                 },
                 [&](event::AwaitsTurn& turn) {
                   if (assignment_.takes_turns && step_.kind == StepKind::test && !self.waiting)
                     turn_ = std::move(turn);
                 },
                 [&](event::Collective& call) {
                   if (self.waiting && asked_for_withheld_ && call.call == self.waiting->call) {
                     self.waiting = std::move(call);
                     return;
                   }
                   if (self.waiting || self.released || self.finished) return;
                   self.waiting = std::move(call);
                   self.skipped_before_call = self.skipped;
                   ++waiting_count_;
                 },
                 [&](event::NcclCalls& calls) {
                   if (self.released || self.fatal) calls.calls.clear();
                   lineup_.add(rank, calls, self.fault.has_value());
                 },
                 // A release counts only after a cancel, or a rank could use it to escape blame.
                 [&](event::Released&) { self.released = cancelled(); },
                 [&](event::Finished& finished) { on_finished(rank, std::move(finished)); },
                 [&](event::Stacks& stacks) {
                   self.stack = std::move(stacks.text);
                   self.seems_to_wait = stacks.waits_for_a_peer;
                 },
                 [&](event::LeftBody& left) {
                   self.left_body = left;
                   any_holds_tear_down_ = any_holds_tear_down_ || left.waits;
                 },
                 [&](event::Dying& dying) {
                   self.fatal_signal = dying.signal;
                   if (!dying.stack.empty()) self.stack = std::move(dying.stack);
                   on_gone(rank);
                 },
                 [&](event::Disconnected&) {
                   if (step_.kind != StepKind::exit) on_gone(rank);
                 },
                 [&](event::Exited& exit) {
                   self.exit = exit;
                   self.finished = step_.kind == StepKind::exit && exit.code == 0 &&
                                   exit.signal == 0 && !self.gone;
                   if (!self.finished) on_gone(rank);
                 },
             },
             event);
}

void StepJudge::on_failure(int rank, event::Failed&& failure) {
  Rank& self = ranks_[rank];
  self.troubled = true;
  self.has_preload_failure |=
      assignment_.is_one_test && !failure.note.text.starts_with(event::exit_failure);
  if (self.released && !self.fault && cause_ != Cause::host_divergence) return;
  self.add(std::move(failure.note));
  if (self.released) return;
  if (!self.fault && is_own_failure(rank, failure.fatal)) self.fault = Outcome::failed;
  self.fatal = self.fatal || failure.fatal;
  if (failure.fatal) cancel(Cause::failure, "rank " + std::to_string(rank) + " failed");
}

bool StepJudge::is_own_failure(int rank, bool fatal) const {
  switch (cause_) {
    case Cause::none:
      return true;
    case Cause::failure:
      // A collective that its peer never joined leaves garbage, which is not this rank's fault.
      return !lineup_.waits_for(rank, [this](int peer) { return ranks_[peer].fault.has_value(); });
    case Cause::crash:
      // A death reaches its peers as a fatal error of their transport, or as garbage on the GPU.
      return !fatal && !gpu_ && !lineup_.used();
    default:
      return false;
  }
}

void StepJudge::on_finished(int rank, event::Finished&& finished) {
  Rank& self = ranks_[rank];
  if (self.finished) return;
  self.finished = true;
  self.unfit = finished.unfit;
  self.properties = std::move(finished.properties);
  self.next = std::move(finished.next);
  if (finished.took) self.duration = finished.took;
  if (finished.step == step_) return;
  self.add({.text = "finished " + finished.step.name() + " in place of " + step_.name() +
                    (assignment_.unpaced
                         ? ". Every rank must have the listed tests, and main must keep the "
                           "filter that it is given"
                         : "")});
  self.unfit = true;
  self.fault = Outcome::diverged;
  cancel(Cause::crash, "rank " + std::to_string(rank) + " is out of step");
}

void StepJudge::on_gone(int rank) {
  Rank& self = ranks_[rank];
  if (std::exchange(self.gone, true)) return;
  self.gone_after = gone_count_++;
  if (self.released) return;
  if (cause_ != Cause::none && cause_ != Cause::crash) return;
  self.fault = Outcome::crashed;
  cancel(Cause::crash, "rank " + std::to_string(rank) + " has died");
}

/// An unpaced rank cannot report that it is dying, so a peer's failure at its loss may arrive
/// first.
void StepJudge::blame_simultaneous_death(Rank& self, Seconds elapsed) {
  constexpr Seconds too_close_to_tell{0.5};
  if (!first_failure_) first_failure_ = elapsed;
  if (self.exit && self.exit->signal != 0 && self.exit->way == event::Exited::Way::own &&
      !self.fault && elapsed - *first_failure_ < too_close_to_tell)
    self.fault = Outcome::crashed;
}

void StepJudge::cancel(Cause cause, std::string why) {
  if (cancelled()) return;
  cause_ = cause;
  unsent_cancel_ = order::Cancel{std::move(why)};
}

void StepJudge::diverge(Cause kind) {
  // A rank that fails and returns early has not diverged: it has failed.
  cancel(any_failed() ? Cause::failure : kind, "the ranks disagree on what comes next");
}

bool StepJudge::any_failed() const {
  return std::any_of(ranks_.begin(), ranks_.end(),
                     [](const Rank& rank) { return rank.fault.has_value(); });
}

bool StepJudge::host_calls_disagree(const Rank& changed) const {
  const Rank& first = *std::find_if(ranks_.begin(), ranks_.end(),
                                    [](const Rank& rank) { return rank.waiting.has_value(); });
  const auto disagrees = [&](const Rank& rank) {
    // A rank that has skipped is in its tear-down, whose calls must not pair with a peer's body.
    const bool skipped = rank.waiting ? rank.skipped_before_call : rank.skipped;
    const bool lone_skip = skipped != first.skipped_before_call && (rank.waiting || skipped);
    if (lone_skip && !allow_partial_skips_) return true;
    if (rank.holds_tear_down() && !first.left_body) return true;
    return rank.finished || (rank.waiting && rank.waiting->call != first.waiting->call);
  };
  // The others have agreed with the first already, unless a change up to it has made it the first.
  if (&changed > &first) return disagrees(changed);
  return std::any_of(ranks_.begin(), ranks_.end(), disagrees);
}

void StepJudge::refuse_if_too_large() {
  std::size_t bytes = 0;
  for (const Rank& rank : ranks_) {
    constexpr std::uint64_t below_overflow = std::uint64_t{1} << 44;
    bytes += rank.waiting->bytes.size() + std::min(rank.waiting->withheld, below_overflow);
  }
  if (bytes <= event::most_collective_bytes) return;
  for (Rank& rank : ranks_) {
    rank.fault = Outcome::failed;
    rank.add({.text = "called " + rank.waiting->call + " with " + std::to_string(bytes >> 20) +
                      " MiB in all; a host collective carries " +
                      std::to_string(event::most_collective_bytes >> 20)});
  }
  cancel(Cause::failure, "it carries too much");
}

std::optional<Order> StepJudge::complete_collective() {
  if (cancelled() || turn_ || waiting_count_ < ranks_.size()) return std::nullopt;
  const auto withholds = [](const Rank& rank) { return rank.waiting->withheld > 0; };
  if (std::any_of(ranks_.begin(), ranks_.end(), withholds)) {
    if (std::exchange(asked_for_withheld_, true)) return std::nullopt;
    return order::SendWithheld{};
  }
  asked_for_withheld_ = false;
  order::Deliver result;
  const int root = ranks_[0].waiting->root;
  for (int rank = 0; rank < static_cast<int>(ranks_.size()); ++rank) {
    if (root < 0 || root == rank) result.parts.push_back(std::move(ranks_[rank].waiting->bytes));
    ranks_[rank].waiting.reset();
  }
  waiting_count_ = 0;
  ++collectives_done_;
  return result;
}

std::string StepJudge::nccl_standing(int rank) const {
  if (!standing_at_deadlock_.empty()) return standing_at_deadlock_[rank];
  const Rank& self = ranks_[rank];
  if (!self.finished || self.released) return {};
  return self.skipped ? "skipped" : "finished without it";
}

bool StepJudge::deadlocked() const {
  if (cancelled()) return false;
  if (lineup_.desertion()) return true;
  if (!lineup_.used()) return false;
  bool any_stalled = false;
  for (int rank = 0; rank < static_cast<int>(ranks_.size()); ++rank) {
    if (ranks_[rank].finished || ranks_[rank].waiting) continue;
    if (!lineup_.stalled(rank)) return false;
    any_stalled = true;
  }
  // A communicator may have members outside the group, of which nothing is known.
  return any_stalled &&
         (lineup_.lacks_presumable_members() || lineup_.disagreement([](int) { return "waits"; }));
}

std::optional<Order> StepJudge::declare_deadlock() {
  desertion_ = lineup_.desertion();
  if (!desertion_) lineup_.presume_absent_members();
  std::vector<std::string> standing;
  for (int rank = 0; !desertion_ && rank < static_cast<int>(ranks_.size()); ++rank) {
    const Rank& self = ranks_[rank];
    standing.push_back(self.finished ? nccl_standing(rank)
                       : self.waiting
                           ? "went on to " + self.waiting->call + " without it"
                           : "went on to another " + lineup_.library() + " call without it");
  }
  standing_at_deadlock_ = std::move(standing);
  diverge(Cause::nccl_divergence);
  return std::exchange(unsent_cancel_, std::nullopt);
}

void StepJudge::time_out(Seconds limit) {
  timed_out_ = true;
  if (cancelled()) return;
  limit_ = limit;
  // A rank that failed and returned early may have left its peers in waits of their own. That is
  // no excuse for them if another rank got through.
  const auto any_finished = [this](bool at_fault) {
    return std::any_of(ranks_.begin(), ranks_.end(), [&](const Rank& rank) {
      return rank.finished && rank.fault.has_value() == at_fault;
    });
  };
  const bool left_early = any_finished(true) && !any_finished(false);
  cause_ = left_early ? Cause::failure : Cause::time_out;
}

bool StepJudge::only_stuck_ranks_remain() const {
  if (!cancelled() || !(lineup_.used() || lineup_.any_blocked())) return false;
  const auto has_stopped = [this](int peer) {
    return ranks_[peer].settled() || ranks_[peer].waiting || ranks_[peer].holds_tear_down();
  };
  std::vector<int> remaining = unsettled();
  std::erase_if(remaining, [this](int rank) { return ranks_[rank].holds_tear_down(); });
  bool any_for_good = false;
  for (const int rank : remaining) {
    // No order releases a rank from MPI.
    const bool blocked = lineup_.is_blocked(rank);
    if (!blocked && (ranks_[rank].released || ranks_[rank].fatal)) return false;
    const bool for_good = blocked || lineup_.waits_for(rank, has_stopped);
    if (!for_good && !lineup_.is_in_nccl(rank)) return false;
    any_for_good = any_for_good || for_good;
  }
  return any_for_good;
}

std::vector<int> StepJudge::unsettled() const {
  std::vector<int> remaining;
  for (int rank = 0; rank < static_cast<int>(ranks_.size()); ++rank) {
    if (!ranks_[rank].settled()) remaining.push_back(rank);
  }
  return remaining;
}

std::optional<StepId> StepJudge::next_step() const {
  if (!ranks_.front().next) return std::nullopt;
  Vote vote;
  for (int rank = 0; rank < static_cast<int>(ranks_.size()); ++rank)
    vote.add(rank, ranks_[rank].next.value_or(StepId{}).name());
  return ranks_[vote.buckets().front().ranks.front()].next;
}

bool StepJudge::group_is_fit() const {
  return std::all_of(ranks_.begin(), ranks_.end(),
                     [](const Rank& rank) { return rank.finished && !rank.gone && !rank.unfit; });
}

}  // namespace muster
