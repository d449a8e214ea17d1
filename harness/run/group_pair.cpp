#include "harness/run/group_pair.hpp"

#include <algorithm>
#include <utility>

#include "core/model/merge.hpp"
#include "harness/supervise/case_results.hpp"

namespace muster {
namespace {

std::set<std::size_t> indices_in(const Assignment& assignment) {
  std::set<std::size_t> indices;
  for (const AssignedCase& one : assignment.cases) indices.insert(one.attempt.case_index);
  return indices;
}

}  // namespace

GroupPair::GroupPair(Group::Context context, Scheduler& scheduler, const Job& job,
                     std::unique_ptr<RankProcesses> processes,
                     std::unique_ptr<RankProcesses> old_processes)
    : context_(std::move(context)),
      scheduler_(scheduler),
      job_(job),
      members_{{{scheduler.assignment_for(job)}, {scheduler.old_assignment_for(job)}}},
      schedule_(scheduler.turn_rules_for(job), indices_in(members_[0].assignment),
                indices_in(members_[1].assignment)) {
  // The first processes hold the GPUs' locks, also after their ranks have ended.
  const Build first = members_[0].assignment.cases.empty() ? Build::old_one : Build::new_one;
  member(Build::old_one).processes = std::move(old_processes);
  member(first).processes = std::move(processes);
  start(first);
  if (scheduler.is_later_pair(job)) start(Build::old_one);
}

void GroupPair::start(Build build) {
  Member& self = member(build);
  if (!self.processes) return;
  self.assignment.launcher = self.processes->launcher();
  self.assignment.takes_turns = true;
  Group::Context own = context_;
  own.report = [this, build](Command command) { take(build, std::move(command)); };
  GroupLaunch launch = scheduler_.launch_for(job_, self.assignment, build);
  self.group = std::make_unique<Group>(std::move(own), self.assignment, std::move(launch),
                                       std::move(self.processes));
}

void GroupPair::take(Build build, Command command) {
  if (auto* wanted = std::get_if<command::TurnWanted>(&command)) {
    LoadedFiles& loaded = loaded_[wanted->attempt.case_index];
    (build == Build::new_one ? loaded.ours : loaded.theirs) += wanted->request.maps;
    schedule_.waits(build, wanted->attempt.case_index, std::move(wanted->request));
    return give_turns();
  }
  auto* const result = std::get_if<command::Result>(&command);
  if (result != nullptr) schedule_.finished(build, result->attempt.case_index);
  if (build == Build::old_one) {
    if (result != nullptr) old_results_[result->attempt.case_index] = std::move(result->ranks);
    if (const auto* entry = std::get_if<command::Entry>(&command))
      scheduler_.take_old_entry(job_, *entry);
    return;
  }
  const auto* began = std::get_if<command::StepBegan>(&command);
  // The scheduler must learn of the exit after the results that it checks.
  const bool must_wait =
      result != nullptr
          ? !is_bad(outcome_of(result->ranks, context_.settings.policy.allow_partial_skips))
          : began != nullptr && began->step.kind == StepKind::exit;
  if (must_wait) {
    withheld_.push_back(std::move(command));
  } else {
    context_.report(std::move(command));
  }
}

void GroupPair::give_turns() {
  if (interrupted_) return;
  // The first pair has all the job's tests, which may not bear running twice at once.
  if (!schedule_.is_running(Build::new_one)) start(Build::old_one);
  for (TurnSchedule::Grant& grant : schedule_.next(context_.now())) {
    // A thread that one build keeps busy would slow the other's samples as much as its own.
    if (grant.turn.kind == order::Turn::Kind::sample)
      member(other_than(grant.build)).group->suspend();
    member(grant.build).group->give_turn(std::move(grant.turn));
  }
}

bool GroupPair::has_ended(Build build) const {
  return member(build).group ? member(build).group->over() : !member(build).processes;
}

bool GroupPair::awaits_old_result() const {
  if (member(Build::new_one).assignment.cases.empty()) return true;
  const std::set<std::size_t> assigned = indices_in(member(Build::old_one).assignment);
  return std::any_of(withheld_.begin(), withheld_.end(), [&](const Command& command) {
    const auto* result = std::get_if<command::Result>(&command);
    return result != nullptr && assigned.contains(result->attempt.case_index) &&
           !old_results_.contains(result->attempt.case_index);
  });
}

void GroupPair::on_time() {
  for (Member& one : members_) {
    if (one.group) one.group->on_time();
  }
  Member& old = member(Build::old_one);
  if (has_ended(Build::new_one) && !has_ended(Build::old_one) &&
      (interrupted_ || !awaits_old_result())) {
    old.processes.reset();
    if (old.group) old.group->stop_after_step();
  }
  for (const Build build : {Build::new_one, Build::old_one}) {
    if (has_ended(build)) schedule_.ended(build);
  }
  give_turns();
  if (has_ended(Build::new_one) && has_ended(Build::old_one) && !std::exchange(over_, true))
    conclude();
}

void GroupPair::conclude() {
  const auto evidence_for = [&](std::size_t index) {
    PairEvidence evidence{.old = PairEvidence::Old::unfinished,
                          .old_names = schedule_.begun(Build::old_one, index),
                          .loaded = loaded_[index],
                          .old_work = schedule_.traced(Build::old_one, index),
                          .new_work = schedule_.traced(Build::new_one, index),
                          .pair_compared_any = !schedule_.compared().empty()};
    if (const auto ranks = old_results_.find(index); ranks != old_results_.end()) {
      evidence.old = PairEvidence::Old::ran;
      evidence.result =
          merge_case({}, {ranks->second.begin(), ranks->second.end()}, context_.settings.policy);
    }
    if (schedule_.compared().contains(index)) evidence.compared = schedule_.compared().at(index);
    return evidence;
  };
  if (member(Build::new_one).assignment.cases.empty()) {
    for (const auto& [index, ranks] : old_results_)
      scheduler_.take_old_test({index, 0}, evidence_for(index));
  }
  double measurements = 0;
  for (const Attempt& attempt : job_.attempts)
    measurements += static_cast<double>(schedule_.begun(Build::new_one, attempt.case_index).size());
  const Seconds each = (context_.now() - began_) / std::max(measurements, 1.0);
  for (Command& command : std::exchange(withheld_, {})) {
    if (auto* result = std::get_if<command::Result>(&command)) {
      const std::size_t index = result->attempt.case_index;
      PairEvidence evidence = evidence_for(index);
      evidence.cost = each * schedule_.begun(Build::new_one, index).size();
      scheduler_.take_paired_result(job_, std::move(*result), std::move(evidence));
    } else {
      context_.report(std::move(command));
    }
  }
}

void GroupPair::notice_exits() {
  for (Member& one : members_) {
    if (one.group) one.group->notice_exits();
  }
}

void GroupPair::flush_logs() {
  for (Member& one : members_) {
    if (one.group) one.group->flush_logs();
  }
}

std::optional<Time> GroupPair::deadline() const {
  std::optional<Time> soonest;
  for (const Member& one : members_) {
    if (const auto due = one.group ? one.group->deadline() : std::nullopt)
      soonest = std::min(*due, soonest.value_or(*due));
  }
  return soonest;
}

void GroupPair::interrupt() {
  interrupted_ = true;
  for (Member& one : members_) {
    if (one.group) one.group->interrupt();
  }
}

void GroupPair::stop_after_step() {
  const Member& ours = member(Build::new_one);
  (ours.group ? ours : member(Build::old_one)).group->stop_after_step();
}

std::vector<AssignedCase> GroupPair::unfinished() const {
  const Member& ours = member(Build::new_one);
  return (ours.group ? ours : member(Build::old_one)).group->unfinished();
}

const std::string& GroupPair::step_name() const {
  return member(has_ended(Build::new_one) && member(Build::old_one).group ? Build::old_one
                                                                          : Build::new_one)
      .group->step_name();
}

}  // namespace muster
