// What the scheduler does with the results that its groups report.

#include <algorithm>
#include <utility>

#include "harness/run/scheduler.hpp"
#include "reporters/junit/reader.hpp"
#include "reporters/text/case_message.hpp"

namespace muster {
namespace {

BaselineKey baseline_key_of(const PlannedCase& one, const Machine& machine) {
  const std::vector<Gpu> gpus = gpus_of(one, machine);
  const int size = one.placement.world_size;
  return {one.info.id.name,   size,
          model_of(gpus),     !gpus.empty() && std::ssize(gpus) < size,
          one.info.id.binary, processors_of(machine, one.placement.shares)};
}

void add_unswept(const std::vector<Axis>& axes, SpeedFindings& speed) {
  std::vector<std::string> names;
  names.reserve(speed.measurements.size());
  for (const MeasurementRecord& record : speed.measurements) names.push_back(record.name);
  for (std::string& fault : unswept(axes, names)) speed.faults.push_back({std::move(fault)});
}

}  // namespace

int Scheduler::rank_count(const PlannedCase& one) const {
  return std::min(one.placement.world_size, results_.state().opened().manifest.ranks);
}

void Scheduler::record_result(const Attempt& attempt, std::vector<RankResult> ranks) {
  const Attempt recorded = cases_.in_journal(attempt);
  results_.add(record::Ended{recorded, std::move(ranks)});
  results_.announce(recorded.case_index);
}

void Scheduler::announce() {
  for (const std::size_t index : std::exchange(unannounced_, {})) results_.announce(index);
}

void Scheduler::take_report(const Job& job, Command command) {
  if (const auto* shaken = std::get_if<command::Shaken>(&command)) {
    shaken_.take_report(*shaken);
  } else if (!job.variations.empty()) {
    take_shaken_report(job, std::move(command));
  } else if (const auto* began = std::get_if<command::StepBegan>(&command)) {
    if (began->step.kind == StepKind::exit) rechecks_.reached_exit(job);
    if (began->attempt && !cases_.is_spare(*began->attempt))
      results_.add(record::Began{cases_.in_journal(*began->attempt), job.number});
  } else if (auto* noted = std::get_if<command::Noted>(&command)) {
    noted->attempt = cases_.in_journal(noted->attempt);
    results_.add(std::move(*noted));
  } else if (auto* result = std::get_if<command::Result>(&command)) {
    take_result(job, std::move(*result));
  } else if (auto* entry = std::get_if<command::Entry>(&command)) {
    take_entry(job, std::move(*entry));
  }
}

bool Scheduler::needs_no_record(const Attempt& attempt, Outcome outcome) {
  constexpr int most_findings = 1000;
  if (!settings_.stress) return false;
  // A command's own outcome does not tell those of the tests in its files.
  if (outcome == Outcome::passed) return !work_.writes_junit && cases_.count_pass(attempt);
  const bool changes_nothing = (outcome == Outcome::skipped && !settings_.policy.fail_on_skip) ||
                               (outcome == Outcome::not_run && red_);
  if (changes_nothing && cases_.is_spare(attempt)) return true;
  const PlannedCase& one = cases_.planned(attempt);
  if (!one.info.quarantined_until.empty()) {
    ++quarantined_findings_[&one];
  } else if (cases_.repeat_of(attempt) > 0 && ++stress_findings_ == most_findings) {
    announce();
    console_.notice("--stress ends early, since 1000 repeats did not pass");
    repeats_.end();
  }
  return false;
}

bool Scheduler::apply_quarantine(const PlannedCase& one, AttemptResult& judged) const {
  const bool partial_skips = settings_.policy.allow_partial_skips;
  const auto is_excused = [](const std::string& date, Outcome outcome) {
    return !is_bad(outcome) || (!date.empty() && Retries::went_wrong(outcome));
  };
  const std::string& date = one.info.quarantined_until;
  bool all = judged.superseded || is_excused(date, outcome_of(judged.ranks, partial_skips));
  for (auto& [info, ranks] : judged.reported) {
    info.quarantined_until = std::max(date, settings_.quarantine.date_for(info.id.name));
    all = all && is_excused(info.quarantined_until, outcome_of(ranks, partial_skips));
  }
  return all && (is_bad(judged.outcome) || !date.empty());
}

void Scheduler::take_result(const Job& job, command::Result result, const PairEvidence* evidence) {
  const Attempt attempt = result.attempt;
  const std::size_t index = attempt.case_index;
  const PlannedCase& one = cases_.planned(attempt);
  const Attempt again{index, attempt.number + 1};
  const bool partial_skips = settings_.policy.allow_partial_skips;
  const Outcome as_run = outcome_of(result.ranks, partial_skips);
  std::optional<SpeedFindings> speed = SpeedFindings{std::move(result.ranks.at(0).measurements)};
  if (!rechecks_.conclude(attempt)) {
    const BaselineKey where = baseline_key_of(one, work_.machine);
    std::vector<MeasurementRecord> records = std::move(speed->measurements);
    if (evidence != nullptr) {
      speed = paired_gate_.check(index, where, as_run, std::move(records), *evidence);
    } else {
      speed = paired_gate_.abandon(index, where);
      if (!speed) speed = gate_.check(index, where, as_run, std::move(records));
    }
    if (!speed) return to_measure_again_[&job].push_back(again);
    if (as_run == Outcome::passed) add_unswept(one.info.axes, *speed);
  } else if (!is_bad(as_run) &&
             !(as_run == Outcome::skipped && one.is_recheck && settings_.policy.fail_on_skip)) {
    return rechecks_.passed(job, attempt);
  }
  AttemptResult judged = judge(std::move(result.ranks), std::move(*speed));
  const Outcome outcome = judged.outcome;
  if (needs_no_record(attempt, outcome)) return;
  if (holds_for_shaking(job, attempt, judged)) return rechecks_.passed(job, attempt);

  const bool is_quarantined = apply_quarantine(one, judged);
  record_attempt(attempt, std::move(judged),
                 Retries::went_wrong(outcome) ? rerun_command({attempt}) : "");

  const Retries::Next next = retries_.conclude(index, outcome);
  // A failure that may yet leave the run green has kept its group from a checked exit.
  if (next == Retries::Next::retry || (is_quarantined && is_bad(outcome))) rechecks_.failed(job);
  if (next == Retries::Next::retry) {
    announce();
    console_.notice(one.info.id.name + " " + in_words(outcome) + "; retry " +
                    std::to_string(retries_.used(index)) + " of " +
                    std::to_string(settings_.retries) + " will follow");
    return queue_.push_front({job.lease, {again}});
  }
  // An expected failure of pytest's may end its group too, and would do so again in a recheck.
  if (outcome == Outcome::skipped && traits_of(binary_of(job).listing.kind).is_python) {
    rechecks_.failed(job);
  } else if (!is_bad(outcome)) {
    rechecks_.passed(job, attempt);
  }
  count_result(attempt, next, is_quarantined);
}

AttemptResult Scheduler::judge(std::vector<RankResult> ranks, SpeedFindings speed) const {
  std::vector<RankReport> files;
  for (int rank = 0; work_.writes_junit && rank < std::ssize(ranks); ++rank)
    files.push_back(read_junit(junit_of(output_, rank)));
  return judge_attempt(std::move(ranks), std::move(speed), std::move(files),
                       settings_.policy.allow_partial_skips);
}

void Scheduler::record_attempt(const Attempt& attempt, AttemptResult judged,
                               const std::string& rerun) {
  const Attempt recorded = cases_.in_journal(attempt);
  if (work_.writes_junit) {
    reported_[attempt.case_index].record(cases_.info_of(attempt), attempt.number,
                                         std::move(judged.reported), rerun, results_);
  }
  results_.add(record::Ended{recorded, std::move(judged.ranks), rerun, judged.superseded});
}

void Scheduler::count_result(const Attempt& attempt, Retries::Next next, bool is_quarantined) {
  if (!is_quarantined) {
    red_ = red_ || next != Retries::Next::done;
    if (next == Retries::Next::failed && ++failures_ >= settings_.max_failures)
      failed_fast_ = settings_.fail_fast;
  }
  if (work_.writes_junit) reported_[attempt.case_index].announce(results_);
  unannounced_.push_back(cases_.in_journal(attempt).case_index);
  // With --show-output, the result must be printed before the next test's output.
  if (settings_.shown_ranks.all || !settings_.shown_ranks.ranks.empty()) announce();
}

void Scheduler::take_entry(const Job& job, command::Entry entry) {
  announce();
  const std::string name = entry.step.name();
  const std::string suite = name.substr(0, name.find('.'));
  const int repeat = cases_.repeat_of(job.attempts.at(entry.round_begins));
  std::vector<Attempt> of_round = job.attempts;
  std::erase_if(of_round, [&](const Attempt& one) { return cases_.repeat_of(one) != repeat; });
  std::vector<Attempt> to_rerun = of_round;
  std::erase_if(to_rerun,
                [&](const Attempt& one) { return cases_.planned(one).info.suite != suite; });
  if (to_rerun.empty()) to_rerun = of_round;
  // Any earlier test may have caused a fault in a tear-down or an exit, so all are rerun.
  if (entry.step.kind <= StepKind::test) to_rerun.resize(1);
  const CaseInfo first = cases_.info_of(to_rerun.front());
  CaseInfo info{.id = first.id, .suite = suite, .seed = first.seed, .outside_tests = true};
  info.id.name = name;
  // Every group of the binary reports the same unlisted test, so only the first is recorded.
  if (entry.unlisted && !unlisted_.insert(info.id).second) return;
  const std::size_t index = results_.state().size();
  results_.add(record::Planned{{std::move(info)}});
  results_.add(record::Ended{
      {index, 0}, std::move(entry.ranks), entry.unlisted ? "" : rerun_command(to_rerun)});
  results_.announce(index);
  red_ = true;
  failed_fast_ = failed_fast_ || settings_.fail_fast;
}

}  // namespace muster
