#include "harness/supervise/passes.hpp"

#include <algorithm>
#include <utility>

#include "harness/supervise/launcher_blame.hpp"

namespace muster {

Passes::Passes(Assignment assignment, Time now)
    : assignment_(std::move(assignment)), ranks_(assignment_.world_size) {
  supervisor_.emplace(assignment_, now);
}

bool Passes::any_left() const {
  return std::any_of(ranks_.begin(), ranks_.end(), [](const Rank& rank) { return rank.left; });
}

Commands Passes::on_event(int rank, Event event, Time now) {
  if (std::holds_alternative<event::Exited>(event)) ++exited_;
  if (!assignment_.restarted) return supervisor_->on_event(rank, std::move(event), now);
  take(rank, std::move(event), now);
  advance(now);
  return std::exchange(commands_, {});
}

Commands Passes::on_time(Time now) {
  if (!assignment_.restarted) return supervisor_->on_time(now);
  forward(supervisor_->on_time(now));
  advance(now);
  return std::exchange(commands_, {});
}

Commands Passes::resume(Time now) { return supervisor_->resume(now); }

Commands Passes::interrupt(Time now) {
  if (!assignment_.restarted) return supervisor_->interrupt(now);
  decisive_ = true;
  forward(supervisor_->interrupt(now));
  return std::exchange(commands_, {});
}

std::vector<AssignedCase> Passes::unfinished() const {
  return cut_off_ ? std::vector<AssignedCase>() : supervisor_->unfinished();
}

void Passes::take(int rank, Event event, Time now) {
  Rank& self = ranks_.at(rank);
  const bool killable = assignment_.may_be_killed && !exiting_;
  if (const auto* exit = std::get_if<event::Exited>(&event)) {
    self.exit = *exit;
    if (!self.left || exit->code != 0 || exit->signal != 0) decisive_ = true;
  } else if (self.left) {
    self.early.push_back(std::move(event));
  } else if (std::holds_alternative<event::Disconnected>(event)) {
    self.left = !self.dying && (exiting_ || (killable && !decisive_));
    decisive_ = decisive_ || !self.left;
    if (!self.left) tell(rank, std::move(event), now);
  } else if (decisive_ || !killable || !any_left()) {  // a kill may break the peers, who are next
    self.dying = self.dying || std::holds_alternative<event::Dying>(event);
    tell(rank, std::move(event), now);
  }
}

void Passes::tell(int rank, Event event, Time now) {
  forward(supervisor_->on_event(rank, std::move(event), now));
}

void Passes::forward(Commands commands) {
  for (Command& command : commands) {
    const auto* broadcast = std::get_if<command::Broadcast>(&command);
    const auto* next = broadcast ? std::get_if<order::Proceed>(&broadcast->order) : nullptr;
    const auto* result = std::get_if<command::Result>(&command);
    if (next != nullptr) exiting_ = next->step.kind == StepKind::exit;
    killed_ = killed_ || std::holds_alternative<command::KillAll>(command);
    const bool is_good =
        result != nullptr && !is_bad(outcome_of(result->ranks, assignment_.allow_partial_skips));
    if (!is_good && broadcast == nullptr && !std::holds_alternative<command::StepBegan>(command))
      decisive_ = true;
    if (decisive_) {
      for (Command& earlier : std::exchange(withheld_, {})) commands_.push_back(std::move(earlier));
    }
    (is_good && !decisive_ ? withheld_ : commands_).push_back(std::move(command));
  }
}

void Passes::advance(Time now) {
  const auto all = [&](auto holds) { return std::all_of(ranks_.begin(), ranks_.end(), holds); };
  while (!decisive_ && all([](const Rank& rank) { return rank.left; }) &&
         !all([](const Rank& rank) { return rank.early.empty(); }))
    begin_pass(now);
  if (!decisive_ && over() && !exiting_) return skip_the_rest();
  decisive_ = decisive_ || over();
  if (decisive_ && !cut_off_) settle(now);
}

void Passes::begin_pass(Time now) {
  Observations so_far = std::move(observations());
  supervisor_.emplace(assignment_, now).observations() = std::move(so_far);
  withheld_.clear();
  exiting_ = false;
  std::vector<Rank> before = std::exchange(ranks_, std::vector<Rank>(ranks_.size()));
  for (int rank = 0; rank < assignment_.world_size; ++rank) {
    for (Event& event : before[rank].early) take(rank, std::move(event), now);
    // Its wrapper has made fewer passes than the others.
    if (before[rank].exit) take(rank, *before[rank].exit, now);
  }
}

void Passes::skip_the_rest() {
  for (Command& result : std::exchange(withheld_, {})) commands_.push_back(std::move(result));
  std::vector<RankResult> results =
      skipped(assignment_.world_size, "the profiler ended the ranks, as it was asked to");
  if (assignment_.launcher) add_launcher_facts(results, observations(), *assignment_.launcher);
  for (const AssignedCase& one : supervisor_->unfinished())
    commands_.emplace_back(command::Result{one.attempt, results});
  decisive_ = cut_off_ = true;
}

/// No further pass will count, so a rank that has left counts as exited, though its wrapper lives.
void Passes::settle(Time now) {
  for (Command& result : std::exchange(withheld_, {})) commands_.push_back(std::move(result));
  // Real exits first: one of them may be the cause.
  for (const bool real : {true, false}) {
    for (int rank = 0; rank < assignment_.world_size; ++rank) {
      Rank& self = ranks_[rank];
      if (self.exited || (real ? !self.exit : !self.left || !exiting_)) continue;
      self.exited = true;
      if (self.left) tell(rank, event::Disconnected{}, now);
      tell(rank, self.exit.value_or(event::Exited{}), now);
    }
  }
  if (supervisor_->over() && !over() && !std::exchange(killed_, true))
    commands_.emplace_back(command::KillAll{});
}

}  // namespace muster
