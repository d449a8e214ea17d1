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
      settle(index,
             {.outcome = Outcome::skipped, .excused = one.disabled, .cause = *one.placement.skip});
  }
}

void Scheduler::settle(std::size_t index, const RankResult& each) {
  const auto ranks =
      static_cast<std::size_t>(std::min(planned_[index]->placement.world_size, work_.plan.ranks));
  results_.add(record::Ended{{index, 0}, {ranks, each}, {}});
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
  Assignment assignment{.world_size = lead.placement.world_size,
                        .limit = settings_.timeout * settings_.timeout_scale,
                        .grace = settings_.grace,
                        .debugged_rank = settings_.debugged_rank,
                        .hold = settings_.hold,
                        .allow_partial_skips = settings_.policy.allow_partial_skips,
                        .fail_fast = settings_.fail_fast,
                        .unpaced = binary_of(job).listing.kind != ProgramKind::linked,
                        .launched = !work_.machine.nodes.empty(),
                        .is_unlisted = is_unlisted};
  assignment.restarted = settings_.restarted && !assignment.unpaced;
  assignment.may_be_killed = settings_.killed_by_wrapper;
  // The largest world tells best which ranks are the odd ones.
  if (lead.placement.world_size < largest_world_[lead.binary]) assignment.is_unlisted = nullptr;
  for (const Attempt& attempt : job.attempts) {
    const PlannedCase& one = planned(attempt);
    assignment.cases.push_back(
        {attempt, one.info.id.name,
         one.needs.timeout.value_or(settings_.timeout) * settings_.timeout_scale, one.needs.gpu,
         one.needs.nccl, settings_.fail_fast && retries_of(attempt) == settings_.retries});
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

int Scheduler::retries_of(const Attempt& attempt) const {
  const auto found = retries_.find(attempt.case_index);
  return found == retries_.end() ? 0 : found->second;
}

void Scheduler::take_result(const Job& job, command::Result result) {
  const Attempt attempt = result.attempt;
  const Attempt next{attempt.case_index, attempt.number + 1};
  const Outcome as_run = outcome_of(result.ranks, settings_.policy.allow_partial_skips);
  const bool passed = as_run == Outcome::passed;
  const bool is_recheck = rechecks_.conclude(attempt);
  if (is_recheck && !is_bad(as_run)) return rechecks_.passed(job, attempt);
  if (!is_recheck &&
      !gate_.judge(attempt.case_index, baseline_key_of(planned(attempt), work_.machine), passed,
                   result.ranks)) {
    return to_measure_again_[&job].push_back(next);
  }
  record::Ended ended{attempt, std::move(result.ranks)};
  const bool reported_failure = work_.writes_junit && take_reports(ended);
  Outcome outcome = outcome_of(ended.ranks, settings_.policy.allow_partial_skips);
  if (reported_failure && !is_bad(outcome)) outcome = Outcome::failed;
  const bool went_wrong = is_bad(outcome) && outcome != Outcome::not_run;
  const int retries = retries_of(attempt);
  if (went_wrong) ended.rerun = rerun_command({attempt});
  results_.add(std::move(ended));
  if (went_wrong && retries < settings_.retries) {
    retries_[attempt.case_index] = retries + 1;
    rechecks_.failed(job);
    announce();
    console_.notice(planned(attempt).info.id.name + " " + in_words(outcome) + "; retry " +
                    std::to_string(retries + 1) + " of " + std::to_string(settings_.retries) +
                    " will follow");
    return queue_.push_front({job.lease, {next}});
  }
  if (!is_bad(outcome)) rechecks_.passed(job, attempt);
  red_ = red_ || is_bad(outcome) || (retries > 0 && (!passed || settings_.policy.fail_on_flaky));
  failed_fast_ = failed_fast_ || (settings_.fail_fast &&
                                  (went_wrong || (retries > 0 && outcome != Outcome::passed)));
  if (work_.writes_junit) reported_[attempt.case_index].announce(results_);
  unannounced_.push_back(attempt.case_index);
  // Live output must not overtake it.
  if (settings_.shown_ranks.all || !settings_.shown_ranks.ranks.empty()) announce();
}

void Scheduler::announce() {
  for (const std::size_t index : std::exchange(unannounced_, {})) results_.announce(index);
}

bool Scheduler::take_reports(record::Ended& ended) {
  std::vector<RankReport> files;
  files.reserve(ended.ranks.size());
  for (int rank = 0; rank < std::ssize(ended.ranks); ++rank)
    files.push_back(read_junit(junit_of(output_, rank)));
  CommandReports found = reconcile(std::move(files), std::move(ended.ranks));
  ended.ranks = std::move(found.command);
  ended.superseded = found.agree;
  const bool any_wrong = reported_[ended.attempt.case_index].record(
      planned(ended.attempt).info, ended.attempt.number, std::move(found.cases),
      rerun_command({ended.attempt}), results_);
  planned_.resize(results_.state().size());
  return any_wrong;
}

void Scheduler::take_entry(const Job& job, command::Entry entry) {
  announce();
  const std::string suite = entry.name.substr(0, entry.name.find('.'));
  std::vector<Attempt> witnesses = job.attempts;
  std::erase_if(witnesses, [&](const Attempt& one) { return planned(one).info.suite != suite; });
  if (witnesses.empty()) witnesses = job.attempts;
  // Any test before a tear-down or an exit may be what spoils it.
  const bool comes_last = entry.name.find(".TearDown") != std::string::npos ||
                          entry.name == StepId{StepKind::exit}.name();
  if (!comes_last) witnesses.resize(1);
  const Attempt& witness = witnesses.front();
  CaseId id = planned(witness).info.id;
  id.name = entry.name;
  id.repeat = repeat_of(witness);
  // Every group of the binary meets a test that its listing lacked.
  if (entry.unlisted && !unlisted_.insert(id).second) return;
  const std::size_t index = planned_.size();
  planned_.push_back(nullptr);
  results_.add(record::Planned{{{.id = id, .suite = suite}}});
  results_.add(record::Ended{
      {index, 0}, std::move(entry.ranks), entry.unlisted ? "" : rerun_command(witnesses)});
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
  if (is_recheck) take_entry(job, {StepId{StepKind::exit}.name(), ranks});
  red_ = cut_short_ = true;
}

void Scheduler::excuse_the_rest() {
  for (std::size_t index = 0; index < planned_.size(); ++index) {
    if (results_.state().has_result(index)) continue;
    settle(index, {.outcome = Outcome::not_run,
                   .excused = true,
                   .cause = "--gtest_fail_fast ended the run before it"});
  }
}

}  // namespace muster
