// What the scheduler does under --shake.

#include <algorithm>
#include <utility>

#include "harness/run/scheduler.hpp"
#include "harness/supervise/shaken_result.hpp"

namespace muster {

Assignment Scheduler::shaken_assignment_for(const Job& job) const {
  Assignment assignment = rules_for(job, Build::new_one);
  assignment.fail_fast = true;  // a fault may have spoiled the processes for the other tests
  assignment.expects_a_fault = shaken_.expects_a_fault(job);
  assignment.is_unlisted = nullptr;
  std::map<std::size_t, int> rounds;
  for (const Attempt& attempt : job.attempts) {
    const shake::Variation& variation = job.variations.at(attempt.number);
    AssignedCase& assigned =
        assignment.cases.emplace_back(assign(attempt, cases_.planned(attempt)));
    assigned.limit = shaken_.limit_for(job, attempt, assigned.limit);
    assigned.stop_if_bad = true;
    assigned.round = rounds[attempt.case_index]++;
    assigned.shake = shake::token_of(variation);
  }
  return assignment;
}

/// A command's quarantined test must not keep its other tests from being shaken.
bool Scheduler::has_only_excused_failures(const PlannedCase& one, AttemptResult& judged) const {
  return judged.superseded && one.info.quarantined_until.empty() && is_bad(judged.outcome) &&
         apply_quarantine(one, judged);
}

void Scheduler::take_shaken_report(const Job& job, Command command) {
  if (auto* result = std::get_if<command::Result>(&command)) {
    AttemptResult judged = judge(std::move(result->ranks), {});
    const bool is_excused = has_only_excused_failures(cases_.planned(result->attempt), judged);
    shaken_.take_result(job, result->attempt, std::move(judged), is_excused);
  } else if (const auto* entry = std::get_if<command::Entry>(&command)) {
    shaken_.take_entry(job, *entry, [&](const Attempt& attempt) {
      return !cases_.planned(attempt).info.quarantined_until.empty();
    });
  } else if (const auto* began = std::get_if<command::StepBegan>(&command)) {
    if (began->step.kind == StepKind::exit) shaken_.reached_exit(job);
  }
}

bool Scheduler::holds_for_shaking(const Job& job, const Attempt& attempt, AttemptResult& judged) {
  if (!settings_.shake.is_on) return false;
  const PlannedCase& one = cases_.planned(attempt);
  if (judged.outcome != Outcome::passed && !has_only_excused_failures(one, judged)) {
    shaken_.forget_reports(attempt);
    return false;
  }
  const bool is_speed_case =
      !judged.ranks.at(0).measurements.empty() || one.needs.labels.contains("speed");
  // A plain binary cannot be stopped gently between rounds, but a fault ends these anyway.
  const KindTraits& traits = traits_of(work_.binaries[one.binary].listing.kind);
  const bool has_rounds =
      traits.is_linked ? stays_warm(one) : traits.is_test_binary && !one.needs.fresh_process;
  using enum ShakenCases::Rounds;
  const ShakenCases::Rounds rounds = !has_rounds ? none : traits.is_python ? any : equal;
  const ShakenCases::Place place{cases_.repeat_of(attempt),
                                 ListedTest{one.info.suite, one.info.id.name}.section()};
  const std::string obstacle =
      is_speed_case ? "it is a speed case" : shaken_.hold(job, attempt, place, rounds, judged);
  shaken_.passed(job, attempt, place);
  if (!obstacle.empty()) add_record_of_pass(judged, {.left_out = {obstacle}});
  return obstacle.empty();
}

void Scheduler::go_on_shaking(const Job& job) {
  ShakenCases::Sequel sequel = shaken_.finish(job);
  std::ranges::reverse(sequel.jobs);
  for (Job& next : sequel.jobs) queue_.push_front(std::move(next));
  for (command::Noted& noted : sequel.findings) {
    noted.attempt = cases_.in_journal(noted.attempt);
    results_.add(std::move(noted));
  }
  for (ShakenCases::Held& held : sequel.concluded) conclude_shaken(std::move(held));
  announce();
}

/// No retry follows, since a test that passes by luck would pass one.
void Scheduler::conclude_shaken(ShakenCases::Held held) {
  const shake::Conclusion found = held.conclusion();
  const std::size_t index = held.attempt.case_index;
  const PlannedCase& one = cases_.planned(held.attempt);
  Retries::Next next = retries_.conclude(index, Outcome::passed);
  bool is_quarantined = apply_quarantine(one, held.as_is);
  if (found.failure) {
    using enum shake::Conclusion::Finding;
    const bool is_flaky =
        settings_.retries > 0 && (found.finding == unexplained || found.finding == intermittent);
    AttemptResult& failure = held.failures.at(*found.failure);
    explain(failure, found.cause);
    if (!is_flaky) add_record_of_failure(failure, found.record);
    keep_earlier_failures(failure, held.as_is);
    is_quarantined = apply_quarantine(one, failure);
    std::vector<std::string> flags = {"--shake"};
    if (found.finding == repeatable && !held.after_earlier) {
      flags = {"--shake-replay", found.record.replay};
    } else if (settings_.shake.replay) {
      flags = {"--shake-replay", shake::token_of(*settings_.shake.replay)};
    }
    std::vector<Attempt> attempts = held.companions();
    if (found.failure == held.shared_fault && found.finding == unexplained) {
      for (const std::size_t suspect : held.suspects) attempts.push_back({suspect});
    }
    attempts.push_back(held.attempt);
    record_attempt(held.attempt, std::move(failure), rerun_command(attempts, flags));
    if (!is_flaky) return count_result(held.attempt, Retries::Next::failed, is_quarantined);
    if (settings_.policy.fail_on_flaky) next = Retries::Next::fails_run;
  }
  add_record_of_pass(held.as_is, found.record);
  record_attempt(held.attempt, std::move(held.as_is), "");
  count_result(held.attempt, next, is_quarantined);
}

}  // namespace muster
