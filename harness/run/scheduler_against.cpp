// What the scheduler does for the old build of --against.

#include <algorithm>
#include <utility>

#include "core/model/merge.hpp"
#include "harness/run/scheduler.hpp"
#include "reporters/text/case_message.hpp"

namespace muster {

Assignment Scheduler::old_assignment_for(const Job& job) const {
  Assignment assignment = rules_for(job, Build::old_one);
  assignment.fail_fast = false;
  assignment.is_unlisted = nullptr;
  for (const Attempt& attempt : job.attempts) {
    const PlannedCase* old = old_program_of(job).counterpart_of(cases_.planned(attempt));
    if (old != nullptr) assignment.cases.push_back(assign(attempt, *old));
  }
  return assignment;
}

bool Scheduler::needs_two_groups(const Job& job) const {
  return takes_turns(job) && !lead_of(job).is_old_only && !old_assignment_for(job).cases.empty();
}

bool Scheduler::is_later_pair(const Job& job) const {
  return std::all_of(job.attempts.begin(), job.attempts.end(),
                     [&](const Attempt& one) { return paired_gate_.has_seen(one.case_index); });
}

TurnSchedule::Rules Scheduler::turn_rules_for(const Job& job) const {
  // Beyond these, a further pair tells more than further turns do.
  constexpr double errors_in_tolerance = 20;
  constexpr double turn_times_in_budget = 12;
  return {
      .error = settings_.gate.tolerance / 100 / errors_in_tolerance,
      .time = settings_.gate.budget / turn_times_in_budget,
      .tolerance = settings_.gate.tolerance / 100,
      .is_later_pair = is_later_pair(job),
      .seed = seed_of_repeat(settings_.seed, job.number),
      .pairs_of = [this](std::size_t index,
                         const std::string& name) { return paired_gate_.pairs_of(index, name); },
      .is_traced = [this](std::size_t index,
                          const std::string& name) { return paired_gate_.is_traced(index, name); }};
}

void Scheduler::take_paired_result(const Job& job, command::Result result, PairEvidence evidence) {
  const PlannedCase& one = cases_.planned(result.attempt);
  if (old_program_of(job).counterpart_of(one) == nullptr) {
    evidence.obstacle = old_program_of(job).obstacle_to(one);
    evidence.old =
        evidence.obstacle.empty() ? PairEvidence::Old::lacks_test : PairEvidence::Old::cannot_run;
  } else if (evidence.obstacle = old_program_of(job).mix_up_in(evidence.loaded);
             !evidence.obstacle.empty()) {
    evidence.old = PairEvidence::Old::cannot_run;
  } else if (evidence.old == PairEvidence::Old::ran && is_bad(evidence.result.outcome)) {
    // A test that measures nothing still passes, or no change could mend one.
    announce();
    console_.notice("in the old build, " + one.info.id.name + " has the outcome \"" +
                    in_words(evidence.result.outcome) + "\"");
    result.ranks.at(0).properties.emplace_back("old_build", name_of(evidence.result.outcome));
  }
  take_result(job, std::move(result), &evidence);
}

void Scheduler::take_old_test(const Attempt& attempt, const PairEvidence& evidence) {
  const CaseId& id = cases_.planned(attempt).info.id;
  const std::string fault = fault_of_old_test(evidence);
  if (fault.empty() || !old_tests_at_fault_.emplace(id.binary, id.name).second) return;
  announce();
  results_.add(Gap{"(old " + id.name + ")", fault, id.binary});
  red_ = true;
}

void Scheduler::take_old_entry(const Job& job, const command::Entry& entry) {
  const CaseResult merged = merge_case({}, {entry.ranks.begin(), entry.ranks.end()}, {});
  const std::string step = entry.step.name();
  if (!old_steps_at_fault_.emplace(binary_of(job).name, step).second) return;
  announce();
  console_.notice("in the old build, " + step + " has the outcome \"" + in_words(merged.outcome) +
                  "\":\n  " + hanging(case_message(merged), "  "));
}

}  // namespace muster
