#include "harness/supervise/supervisor.hpp"
#include "harness/supervise/launcher_blame.hpp"

#include <algorithm>
#include <utility>

namespace muster {
namespace {

/// How long a deadlock must last. Ranks report NCCL calls ten times a second, and another of their
/// threads might still make the missing call.
constexpr Seconds deadlock_patience{2};
/// Enough for a rank in one of muster's waits to say that it is released.
constexpr Seconds stuck_patience{1};
/// The bounds on the wait for stacks, which take long to read from a large binary.
constexpr Seconds least_stack_wait{2};
constexpr Seconds most_stack_wait{10};

Time after(Time start, Seconds span) {
  constexpr Seconds never{1e9};
  return start + std::chrono::duration_cast<Time::duration>(std::min(span, never));
}

void since(std::optional<Time>& start, bool holds, Time now) {
  start = holds ? std::optional(start.value_or(now)) : std::nullopt;
}

/// --allow-partial-skips is for tests, so the merge must not find a lone skip in any other step.
std::vector<RankResult> without_lone_skips(std::vector<RankResult> results) {
  const auto is_sound = [](const RankResult& result) { return !is_bad(result.outcome); };
  if (!std::all_of(results.begin(), results.end(), is_sound)) return results;
  for (RankResult& result : results) {
    result.held_up = result.outcome == Outcome::passed;
    result.outcome = Outcome::diverged;
    result.cause = "some ranks skipped, and others did not";
  }
  return results;
}

}  // namespace

Supervisor::Supervisor(Assignment assignment, Time now)
    : assignment_(std::move(assignment)),
      lineup_(assignment_.world_size),
      observations_(assignment_.world_size),
      registered_(assignment_.world_size),
      resolved_(assignment_.cases.size()) {
  begin_step({}, now);
  commands_.clear();
}

std::optional<Attempt> Supervisor::attempt() const {
  if (!step_.position) return std::nullopt;
  return assignment_.cases[*step_.position].attempt;
}

void Supervisor::begin_step(PlannedStep step, Time now) {
  step_ = std::move(step);
  if (step_.id.kind == StepKind::start) round_begins_ = round_end_;
  const AssignedCase* test = step_.position ? &assignment_.cases[*step_.position] : nullptr;
  const bool is_test = step_.id.kind == StepKind::test;
  judge_.emplace(assignment_, step_.id, step_.gpu, lineup_);
  observations_.begin_step();
  limit_began_ = began_ = now;
  limit_ = test != nullptr ? test->limit : assignment_.limit;
  awaits_turn_since_ = cancelled_at_ = stuck_since_ = deadlocked_since_ = std::nullopt;
  // A filter cannot match every name exactly, so it may select tests that were not assigned.
  const bool skip = is_test && (test == nullptr || skipping_);
  commands_.emplace_back(command::StepBegan{step_.id, attempt()});
  commands_.emplace_back(command::Broadcast{order::Proceed{
      step_.id, skip ? order::Action::skip : order::Action::run, step_.gpu,
      test != nullptr && test->nccl, step_.seed, test != nullptr ? test->shake : ""}});
}

Commands Supervisor::on_event(int rank, Event event, Time now) {
  take_event(rank, std::move(event), now);
  return std::exchange(commands_, {});
}

void Supervisor::take_event(int rank, Event event, Time now) {
  if (std::holds_alternative<event::Exited>(event)) {
    ++exited_;
    if (assignment_.debugged_rank == rank) {
      assignment_.debugged_rank.reset();
      limit_began_ = now;
    }
  }
  if (phase_ == Phase::winding_down || phase_ == Phase::killed) return;
  if (auto* tests = std::get_if<event::Registered>(&event)) {
    registered_.at(rank) = std::move(*tests);
    return;
  }
  if (auto* shaken = std::get_if<event::Shaken>(&event)) {
    if (step_.position)
      commands_.emplace_back(command::Shaken{*attempt(), rank, std::move(shaken->report)});
    return;
  }
  if (const auto* failure = std::get_if<event::Failed>(&event);
      failure != nullptr && failure->note != Note{} && step_.position && !judge_->cancelled() &&
      judge_->note_count(rank) < StepJudge::most_notes) {
    commands_.emplace_back(command::Noted{*attempt(), rank, failure->note});
  }
  if (auto order = judge_->on(rank, std::move(event), now - began_)) {
    commands_.emplace_back(command::Broadcast{std::move(*order)});
  }
  if (auto order = judge_->take_tear_down())
    commands_.emplace_back(command::Broadcast{std::move(*order)});
  advance(now);
}

/// The other group's turns are no part of this one's step.
void Supervisor::follow_wait_for_turn(Time now) {
  const event::AwaitsTurn* request = step_.position ? judge_->awaited_turn() : nullptr;
  if (request != nullptr && !awaits_turn_since_) {
    commands_.emplace_back(command::TurnWanted{*attempt(), *request});
  } else if (request == nullptr && awaits_turn_since_) {
    began_ += now - *awaits_turn_since_;
    limit_began_ += now - *awaits_turn_since_;
  }
  since(awaits_turn_since_, request != nullptr, now);
}

Commands Supervisor::give_turn(order::Turn turn, Time now) {
  if (phase_ != Phase::running || !awaits_turn_since_) return {};
  commands_.emplace_back(command::Broadcast{std::move(turn)});
  if (auto order = judge_->end_wait_for_turn())
    commands_.emplace_back(command::Broadcast{std::move(*order)});
  advance(now);
  return std::exchange(commands_, {});
}

void Supervisor::advance(Time now) {
  follow_wait_for_turn(now);
  bool done = judge_->all_settled() || over();
  if (!done && phase_ == Phase::awaiting_stacks) {
    const std::vector<int> remaining = judge_->unsettled();
    done = std::all_of(remaining.begin(), remaining.end(),
                       [&](int rank) { return judge_->has_stack(rank); });
  }
  if (done) return conclude(now);
  const bool awaits_votes = limit_ > Seconds::zero() && judge_->blame_is_open();
  since(cancelled_at_, judge_->cancelled() && !awaits_votes, now);
  since(stuck_since_, judge_->only_stuck_ranks_remain(), now);
  since(deadlocked_since_, judge_->deadlocked(), now);
}

std::optional<Time> Supervisor::deadline() const {
  if (over() || phase_ == Phase::killed || phase_ == Phase::holding || assignment_.debugged_rank)
    return std::nullopt;
  if (phase_ != Phase::running) return phase_ends_;
  std::optional<Time> soonest;
  const auto consider = [&](const std::optional<Time>& start, Seconds span) {
    if (start) soonest = std::min(soonest.value_or(Time::max()), after(*start, span));
  };
  if (limit_ > Seconds::zero() && !awaits_turn_since_) consider(limit_began_, limit_);
  consider(cancelled_at_, assignment_.grace);
  consider(stuck_since_, stuck_patience);
  consider(deadlocked_since_, deadlock_patience);
  return soonest;
}

Commands Supervisor::on_time(Time now) {
  if (const auto due = deadline(); !due || now < *due) return {};
  if (phase_ == Phase::winding_down) {
    kill();
  } else if (phase_ == Phase::awaiting_stacks) {
    conclude(now);
  } else if (deadlocked_since_ && !assignment_.hold) {
    if (auto order = judge_->declare_deadlock())
      commands_.emplace_back(command::Broadcast{std::move(*order)});
    advance(now);
  } else {
    if (deadlocked_since_)
      judge_->declare_deadlock();  // the ranks are not told, so they stay where they are
    judge_->time_out(limit_);
    if (assignment_.hold) {
      phase_ = Phase::holding;
      commands_.emplace_back(command::Hold{judge_->unsettled()});
    } else {
      ask_for_stacks(now);
    }
  }
  return std::exchange(commands_, {});
}

Commands Supervisor::resume(Time now) {
  if (phase_ == Phase::holding) ask_for_stacks(now);
  return std::exchange(commands_, {});
}

void Supervisor::ask_for_stacks(Time now) {
  phase_ = Phase::awaiting_stacks;
  phase_ends_ = after(now, std::clamp(assignment_.grace, least_stack_wait, most_stack_wait));
  for (const int rank : judge_->unsettled()) commands_.emplace_back(command::AskForStacks{rank});
}

Commands Supervisor::interrupt(Time now) {
  stop_requested_ = true;
  if (phase_ == Phase::killed) return {};
  if (phase_ != Phase::winding_down && (judge_->cancelled() || judge_->any_failed())) {
    const std::vector<RankResult> results = judge_->results(now - began_, observations_);
    record_step(results, outcome_of(results, false));
  }
  kill();
  return std::exchange(commands_, {});
}

void Supervisor::conclude(Time now) {
  const StepKind kind = step_.id.kind;
  const std::vector<RankResult> results = judge_->results(now - began_, observations_);
  const Outcome outcome =
      outcome_of(results, kind == StepKind::test && assignment_.allow_partial_skips);
  const bool can_go_on = record_step(results, outcome);
  const bool is_expected = assignment_.expects_a_fault && kind > StepKind::test;
  // A collective left over from a failed test would pair with the next test's.
  const bool fit = phase_ == Phase::running && judge_->group_is_fit() &&
                   !(is_bad(outcome) && (lineup_.used() || (assignment_.unpaced && !is_expected)));
  if (kind == StepKind::exit) return kill();
  const bool is_out_of_step = is_bad(outcome) && assignment_.has_unseen_waits &&
                              assignment_.world_size > 1 && resolved_count_ < resolved_.size();
  if (!fit || !can_go_on || is_out_of_step) return retire(fit && kind != StepKind::start, now);
  if (kind == StepKind::start && !plan_steps()) return retire(false, now);
  if (stop_requested_ && resolved_count_ < resolved_.size())
    return retire(kind != StepKind::start, now);
  if (const auto next = judge_->next_step()) {
    bring_forward(steps_, next_step_, *next);
    if (is_unplanned(*next)) return refuse_unplanned(*next);
  }
  begin_step(steps_[next_step_++], now);
}

bool Supervisor::is_unplanned(const StepId& step) const {
  if (step.kind != StepKind::test && step.kind != StepKind::suite_set_up) return false;
  return std::none_of(steps_.begin() + static_cast<std::ptrdiff_t>(next_step_), steps_.end(),
                      [&](const PlannedStep& planned) { return planned.id == step; });
}

/// A plain rank cannot be told to leave a test out, but it can be ended before it starts one.
void Supervisor::refuse_unplanned(const StepId& step) {
  const std::string cause =
      "the ranks were about to run " + step.subject +
      ", which they were not asked to. main must keep the --gtest_filter that it is given: set its "
      "own before InitGoogleTest";
  if (resolved_count_ == resolved_.size())
    give_entry({StepId{StepKind::exit}, not_run(assignment_.world_size, cause)});
  abandon_cases(cause);
  kill();
}

/// Returns false if GoogleTest would now take different paths on different ranks.
bool Supervisor::record_step(const std::vector<RankResult>& results, Outcome outcome) {
  const StepKind kind = step_.id.kind;
  if (step_.position) {
    const bool bad = is_bad(outcome);
    stop_requested_ = stop_requested_ || (bad && assignment_.cases[*step_.position].stop_if_bad);
    give_result(*step_.position, skipping_ && !bad ? *skipping_ : results);
    return true;
  }
  const bool sets_up = kind < StepKind::test;
  if (is_bad(outcome)) {
    give_entry({step_.id, without_lone_skips(results)});
    stop_requested_ = stop_requested_ || assignment_.fail_fast;
    const std::string cause = step_.id.name() + " went wrong";
    if (kind == StepKind::suite_set_up) {
      resolve_until(StepKind::suite_tear_down, not_run(assignment_.world_size, cause));
    } else if (sets_up) {
      abandon_cases(cause);
    }
    if (sets_up) return false;
  } else if (outcome == Outcome::skipped && sets_up) {
    skipping_ = results;
  }
  if (kind == StepKind::environment_set_up && skipping_) {
    resolve_all(*skipping_);
    steps_ = {{{StepKind::environment_tear_down}, {}, step_.gpu},
              {{StepKind::exit}, {}, step_.gpu}};
    next_step_ = 0;
  }
  if (kind == StepKind::suite_tear_down) skipping_.reset();
  return true;
}

bool Supervisor::plan_steps() {
  StepSequence sequence = make_step_sequence(
      assignment_, round_begins_,
      std::exchange(registered_, std::vector<event::Registered>(registered_.size())));
  for (auto& [position, results] : sequence.lacking) give_result(position, std::move(results));
  for (command::Entry& entry : sequence.entries) give_entry(std::move(entry));
  steps_ = std::move(sequence.steps);
  next_step_ = 0;
  round_end_ = sequence.end;
  return !steps_.empty();
}

void Supervisor::retire(bool gently, Time now) {
  // If this group finished no case, new groups would be started for the same cases without end.
  if (resolved_count_ == 0 && !stop_requested_) abandon_cases(step_.id.name() + " went wrong");
  if (!gently || assignment_.unpaced) return kill();
  phase_ = Phase::winding_down;
  phase_ends_ = after(now, assignment_.grace);
  commands_.emplace_back(
      command::Broadcast{order::Proceed{{StepKind::exit}, order::Action::stop, true}});
}

void Supervisor::kill() {
  phase_ = Phase::killed;
  if (!over()) commands_.emplace_back(command::KillAll{});
}

void Supervisor::give_result(std::size_t position, std::vector<RankResult> results) {
  if (resolved_[position]) return;
  resolved_[position] = true;
  ++resolved_count_;
  if (assignment_.launcher) add_launcher_facts(results, observations_, *assignment_.launcher);
  commands_.emplace_back(command::Result{assignment_.cases[position].attempt, std::move(results)});
}

void Supervisor::give_entry(command::Entry entry) {
  entry.round_begins = round_begins_;
  if (assignment_.launcher) add_launcher_facts(entry.ranks, observations_, *assignment_.launcher);
  commands_.emplace_back(std::move(entry));
}

void Supervisor::resolve_until(StepKind end, const std::vector<RankResult>& results) {
  for (; steps_[next_step_].id.kind != end; ++next_step_) {
    if (const auto position = steps_[next_step_].position) give_result(*position, results);
  }
}

void Supervisor::resolve_all(const std::vector<RankResult>& results) {
  for (std::size_t position = 0; position < resolved_.size(); ++position)
    give_result(position, results);
}

void Supervisor::abandon_cases(const std::string& cause) {
  resolve_all(not_run(assignment_.world_size, cause));
}

std::vector<AssignedCase> Supervisor::unfinished() const {
  std::vector<AssignedCase> rest;
  for (std::size_t position = 0; position < resolved_.size(); ++position) {
    if (!resolved_[position]) rest.push_back(assignment_.cases[position]);
  }
  return rest;
}

}  // namespace muster
