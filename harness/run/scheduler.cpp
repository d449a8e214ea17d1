#include "harness/run/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"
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

}  // namespace

Scheduler::Scheduler(const Work& work, const Settings& settings,
                     const std::filesystem::path& output, Results& results, Console& console)
    : work_(work),
      settings_(settings),
      output_(std::filesystem::absolute(output)),
      results_(results),
      console_(console),
      planned_(results.state().size()) {
  for (const Binary& binary : work.binaries) {
    auto& names = listed_.emplace_back();
    for (const ListedTest& test : binary.listing.tests) names.insert(test.name());
  }
  for (const std::vector<std::size_t>& group : work.plan.groups) {
    const PlannedCase& lead = work.plan.cases[group.front()];
    largest_world_[lead.binary] = std::max(largest_world_[lead.binary], lead.placement.world_size);
  }
  plan_repeats(settings.repeat < 0 ? 1 : settings.repeat);
}

void Scheduler::plan_repeats(int count) {
  const std::size_t first = planned_.size();
  record::Planned record;
  for (int i = 0; i < count; ++i, ++repeats_planned_) {
    const std::size_t offset = planned_.size();
    for (const PlannedCase& one : work_.plan.cases) {
      planned_.push_back(&one);
      record.cases.emplace_back(one.info).id.repeat = repeats_planned_;
    }
    for (const std::vector<std::size_t>& group : work_.plan.groups) {
      const PlannedCase& lead = work_.plan.cases[group.front()];
      Job job{{lead.placement.gpus, lead.needs.exclusive || settings_.debugged_rank}, {}};
      for (const std::size_t index : group) job.attempts.push_back({offset + index, 0});
      queue_.push_back(std::move(job));
    }
  }
  results_.add(std::move(record));
  for (std::size_t index = first; index < planned_.size(); ++index) {
    const PlannedCase& one = *planned_[index];
    if (one.placement.skip)
      record_result(index, skipped(rank_count(index), *one.placement.skip, one.disabled));
  }
}

int Scheduler::rank_count(std::size_t index) const {
  return std::min(planned_[index]->placement.world_size, work_.plan.ranks);
}

void Scheduler::record_result(std::size_t index, std::vector<RankResult> ranks) {
  results_.add(record::Ended{{index, 0}, std::move(ranks)});
  results_.announce(index);
}

bool Scheduler::has_work(bool idle) {
  if (failed_fast_) return false;
  if (idle && queue_.empty() && !red_) {
    for (Job& job : rechecks_.take_due()) {
      announce();
      console_.notice("running " + counted(std::ssize(job.attempts), "earlier test") +
                      " again, since a flaky one ended the group before its tear-down and exit");
      queue_.push_back(std::move(job));
    }
  }
  if (idle && queue_.empty() && settings_.repeat < 0 && !cut_short_ && !work_.plan.groups.empty())
    plan_repeats(1);
  return !queue_.empty();
}

Assignment Scheduler::assignment_for(const Job& job) const {
  const PlannedCase& lead = planned(job.attempts.front());
  const Selection& selection = work_.selection;
  const auto is_unlisted =
      [&listed = listed_[lead.binary], &selection, within = Filter(selection.within),
       filter = Filter(selection.filter.value_or(
           work_.binaries[lead.binary].listing.default_filter))](const std::string& name) {
        return !listed.contains(name) && filter.matches(name) &&
               (within.matches(name) || selection.no_entry_covers(name)) &&
               (selection.also_disabled || !is_disabled(name));
      };
  const KindTraits& traits = traits_of(binary_of(job).listing.kind);
  Assignment assignment{.world_size = lead.placement.world_size,
                        .limit = settings_.timeout * settings_.timeout_scale,
                        .grace = settings_.grace,
                        .debugged_rank = settings_.debugged_rank,
                        .hold = settings_.hold,
                        .allow_partial_skips = settings_.policy.allow_partial_skips,
                        .fail_fast = settings_.fail_fast,
                        .unpaced = !traits.is_linked,
                        .is_one_test = traits.is_one_test,
                        .is_unlisted = is_unlisted};
  assignment.restarted = settings_.restarted && !assignment.unpaced;
  assignment.may_be_killed = settings_.killed_by_wrapper;
  // Only the largest world reports unlisted tests, since it shows best which ranks differ.
  if (lead.placement.world_size < largest_world_[lead.binary]) assignment.is_unlisted = nullptr;
  for (const Attempt& attempt : job.attempts) {
    const PlannedCase& one = planned(attempt);
    assignment.cases.push_back(
        {attempt, one.info.id.name,
         one.needs.timeout.value_or(settings_.timeout) * settings_.timeout_scale, one.needs.gpu,
         one.needs.nccl, settings_.fail_fast && !retries_.any_left(attempt.case_index)});
  }
  return assignment;
}

std::vector<Gpu> Scheduler::gpus_to_lock(const Job& job) const {
  const PlannedCase& lead = planned(job.attempts.front());
  return lead.needs.exclusive ? work_.machine.gpus : gpus_of(lead, work_.machine);
}

void Scheduler::take_report(const Job& job, Command command) {
  if (const auto* began = std::get_if<command::StepBegan>(&command)) {
    if (began->attempt) results_.add(record::Began{*began->attempt});
    if (began->step.kind == StepKind::exit) rechecks_.reached_exit(job);
  } else if (auto* noted = std::get_if<command::Noted>(&command)) {
    results_.add(std::move(*noted));
  } else if (auto* result = std::get_if<command::Result>(&command)) {
    take_result(job, std::move(*result));
  } else if (auto* entry = std::get_if<command::Entry>(&command)) {
    take_entry(job, std::move(*entry));
  }
}

void Scheduler::take_result(const Job& job, command::Result result) {
  const Attempt attempt = result.attempt;
  const std::size_t index = attempt.case_index;
  const PlannedCase& one = planned(attempt);
  const Attempt again{index, attempt.number + 1};
  const bool partial_skips = settings_.policy.allow_partial_skips;
  const Outcome as_run = outcome_of(result.ranks, partial_skips);
  std::optional<SpeedFindings> speed = SpeedFindings{std::move(result.ranks.at(0).measurements)};
  if (!rechecks_.conclude(attempt)) {
    speed = gate_.check(index, baseline_key_of(one, work_.machine), as_run == Outcome::passed,
                        std::move(speed->measurements));
    if (!speed) return to_measure_again_[&job].push_back(again);
  } else if (!is_bad(as_run)) {
    return rechecks_.passed(job, attempt);
  }
  std::vector<RankReport> files;
  for (int rank = 0; work_.writes_junit && rank < std::ssize(result.ranks); ++rank)
    files.push_back(read_junit(junit_of(output_, rank)));
  AttemptResult judged =
      judge_attempt(std::move(result.ranks), std::move(*speed), std::move(files), partial_skips);

  const std::string rerun = Retries::went_wrong(judged.outcome) ? rerun_command({attempt}) : "";
  if (work_.writes_junit) {
    reported_[index].record(one.info, attempt.number, std::move(judged.reported), rerun, results_);
    planned_.resize(results_.state().size());
  }
  results_.add(record::Ended{attempt, std::move(judged.ranks), rerun, judged.superseded});

  const Retries::Next next = retries_.conclude(index, judged.outcome);
  if (next == Retries::Next::retry) {
    rechecks_.failed(job);
    announce();
    console_.notice(one.info.id.name + " " + in_words(judged.outcome) + "; retry " +
                    std::to_string(retries_.used(index)) + " of " +
                    std::to_string(settings_.retries) + " will follow");
    return queue_.push_front({job.lease, {again}});
  }
  if (!is_bad(judged.outcome)) rechecks_.passed(job, attempt);
  red_ = red_ || next != Retries::Next::done;
  failed_fast_ = failed_fast_ || (settings_.fail_fast && next == Retries::Next::failed);
  if (work_.writes_junit) reported_[index].announce(results_);
  unannounced_.push_back(index);
  // With --show-output, the result must be printed before the next test's output.
  if (settings_.shown_ranks.all || !settings_.shown_ranks.ranks.empty()) announce();
}

void Scheduler::announce() {
  for (const std::size_t index : std::exchange(unannounced_, {})) results_.announce(index);
}

void Scheduler::take_entry(const Job& job, command::Entry entry) {
  announce();
  const std::string name = entry.step.name();
  const std::string suite = name.substr(0, name.find('.'));
  std::vector<Attempt> to_rerun = job.attempts;
  std::erase_if(to_rerun, [&](const Attempt& one) { return planned(one).info.suite != suite; });
  if (to_rerun.empty()) to_rerun = job.attempts;
  // Any earlier test may have caused a fault in a tear-down or an exit, so all are rerun.
  if (entry.step.kind <= StepKind::test) to_rerun.resize(1);
  const Attempt& first = to_rerun.front();
  CaseId id = planned(first).info.id;
  id.name = name;
  id.repeat = repeat_of(first);
  // Every group of the binary reports the same unlisted test, so only the first is recorded.
  if (entry.unlisted && !unlisted_.insert(id).second) return;
  const std::size_t index = planned_.size();
  planned_.push_back(nullptr);
  results_.add(record::Planned{{{.id = id, .suite = suite}}});
  results_.add(record::Ended{
      {index, 0}, std::move(entry.ranks), entry.unlisted ? "" : rerun_command(to_rerun)});
  results_.announce(index);
  red_ = true;
  failed_fast_ = failed_fast_ || settings_.fail_fast;
}

void Scheduler::finish(const Job& job, const std::vector<AssignedCase>& unfinished) {
  queue_.give_back(job.lease);
  rechecks_.ended(job);
  if (auto again = to_measure_again_.extract(&job))
    queue_.push_front({job.lease, std::move(again.mapped())});
  Job rest{job.lease, {}};
  for (const AssignedCase& one : unfinished) rest.attempts.push_back(one.attempt);
  if (!rest.attempts.empty()) queue_.push_front(std::move(rest));
}

void Scheduler::give_up(const Job& job, const std::string& why) {
  announce();
  queue_.give_back(job.lease);
  const std::vector<RankResult> ranks = not_run(placement_of(job).world_size, why);
  bool is_recheck = false;
  for (const Attempt& attempt : job.attempts) {
    is_recheck = rechecks_.conclude(attempt);
    if (is_recheck) continue;
    results_.add(record::Ended{attempt, ranks});
    results_.announce(attempt.case_index);
  }
  if (is_recheck) take_entry(job, {StepId{StepKind::exit}, ranks});
  red_ = cut_short_ = true;
}

void Scheduler::excuse_the_rest() {
  for (std::size_t index = 0; index < planned_.size(); ++index) {
    if (results_.state().has_result(index)) continue;
    record_result(index,
                  not_run(rank_count(index), "--gtest_fail_fast ended the run before it", true));
  }
}

}  // namespace muster
