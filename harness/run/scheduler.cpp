#include "harness/run/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"

namespace muster {

Scheduler::Scheduler(const Work& work, const Settings& settings, std::size_t owner,
                     const Shared& shared)
    : work_(work),
      settings_(settings),
      owner_(owner),
      queue_(shared.queue),
      output_(std::filesystem::absolute(shared.output)),
      results_(shared.results),
      console_(shared.console) {
  for (const Binary& binary : work.binaries) {
    auto& names = listed_.emplace_back();
    for (const ListedTest& test : binary.listing.tests) names.insert(test.name());
  }
  bool runs_nothing = true;
  for (const std::vector<std::size_t>& group : work.plan.groups) {
    const PlannedCase& lead = work.plan.cases[group.front()];
    if (lead.is_recheck) {
      Job job{lease_for(lead), {}};
      for (const std::size_t one : group) job.attempts.push_back(cases_.first_attempt(0, one));
      rechecks_.add(std::move(job));
      continue;
    }
    runs_nothing = false;
    if (lead.is_old_only) continue;
    largest_world_[lead.binary] = std::max(largest_world_[lead.binary], lead.placement.world_size);
  }
  queue_.limit(owner, settings.jobs);
  queue_repeats(0, repeats_.take_next({}, true));
  // Where nothing runs, repeats without a count would only fill the report with skips.
  if (runs_nothing && (!repeats_.any_left() || work.plan.cases.empty())) repeats_.end();
}

Lease Scheduler::lease_for(const PlannedCase& lead) const {
  return {lead.placement.gpus, lead.needs.exclusive || settings_.debugged_rank, work_.writes_junit,
          owner_};
}

bool Scheduler::stays_warm(const PlannedCase& one) const {
  const Listing& listing = work_.binaries[one.binary].listing;
  return traits_of(listing.kind).is_linked && !one.needs.fresh_process &&
         std::count(listing.versions.begin(), listing.versions.end(),
                    Properties::value_type(googletest_without_rounds)) == 0;
}

bool Scheduler::is_worth_repeating(const PlannedCase& one) const {
  constexpr int enough_failures = 100;
  return !quarantined_findings_.contains(&one) || quarantined_findings_.at(&one) < enough_failures;
}

void Scheduler::queue_repeats(int first, int count) {
  if (count == 0) return;
  const Plan& plan = work_.plan;
  const bool are_spare = settings_.stress && first > 0;
  if (!are_spare) cases_.record_repeat(first);
  for (std::size_t position = 0; !are_spare && position < plan.cases.size(); ++position) {
    const PlannedCase& one = plan.cases[position];
    if (!one.placement.skip || one.is_recheck) continue;
    record_result(cases_.first_attempt(first, position),
                  skipped(rank_count(one), *one.placement.skip, one.disabled));
  }
  for (const std::vector<std::size_t>& group : plan.groups) {
    const PlannedCase& lead = plan.cases[group.front()];
    if (lead.is_recheck) continue;
    const Lease lease = lease_for(lead);
    std::vector<Attempt> attempts;
    for (int repeat = first; repeat < first + count; ++repeat) {
      for (const std::size_t position : group) {
        if (is_worth_repeating(plan.cases[position]))
          attempts.push_back(cases_.first_attempt(repeat, position));
      }
      if (!attempts.empty() && (!stays_warm(lead) || repeat + 1 == first + count))
        queue_.push_back({lease, std::exchange(attempts, {})});
    }
  }
  if (are_spare && !queue_.has_jobs(owner_)) repeats_.end();
}

void Scheduler::queue_rechecks() {
  for (Job& job : rechecks_.take_due()) {
    announce();
    console_.notice("running " + counted(std::ssize(job.attempts), "earlier test") +
                    " again, since a group was ended before its tear-down and exit");
    queue_.push_back(std::move(job));
  }
}

void Scheduler::queue_more(Seconds elapsed) {
  if (failed_fast_ || repeats_.is_overdue(elapsed))
    queue_.drop_if(
        [&](const Job& job) { return job.lease.owner == owner_ && must_stop(job, elapsed); });
  if (failed_fast_ || queue_.has_jobs(owner_)) return;
  const bool idle = queue_.leases_out(owner_) == 0;
  if (idle && !red_ && !repeats_.any_left()) queue_rechecks();
  for (int count = 1; count > 0 && !queue_.has_jobs(owner_);) {
    const int first = repeats_.planned();
    count = repeats_.take_next(elapsed, idle);
    queue_repeats(first, count);
  }
}

bool Scheduler::must_stop(const Job& job, Seconds elapsed) const {
  if (failed_fast_) return true;
  if (!repeats_.is_overdue(elapsed) || !cases_.is_spare(job.attempts.back())) return false;
  // Ranks that take no orders can only be killed, so they may finish what they have begun.
  return job.number == 0 || stays_warm(lead_of(job));
}

Assignment Scheduler::rules_for(const Job& job, Build build) const {
  const PlannedCase& lead = lead_of(job);
  const Selection& selection = work_.selection;
  const auto is_unlisted =
      [&listed = listed_[lead.binary], &selection, within = Filter(selection.within),
       filter = Filter(selection.filter.value_or(
           work_.binaries[lead.binary].listing.default_filter))](const std::string& name) {
        return !listed.contains(name) && filter.matches(name) &&
               (within.matches(name) || selection.no_entry_covers(name)) &&
               (selection.also_disabled || !is_disabled(name));
      };
  const KindTraits& traits = traits_of(binary_of(job, build).listing.kind);
  Assignment assignment{.world_size = lead.placement.world_size,
                        .limit = settings_.timeout * settings_.timeout_scale,
                        .grace = settings_.grace,
                        .debugged_rank = settings_.debugged_rank,
                        .hold = settings_.hold,
                        .allow_partial_skips = settings_.policy.allow_partial_skips,
                        .fail_fast = settings_.fail_fast,
                        .unpaced = !traits.is_linked,
                        .is_one_test = traits.is_one_test,
                        .has_unseen_waits = traits.is_python,
                        .is_unlisted = is_unlisted};
  assignment.restarted = settings_.restarted && !assignment.unpaced;
  assignment.may_be_killed = settings_.killed_by_wrapper;
  assignment.shares_gpus =
      !lead.placement.gpus.empty() && std::ssize(lead.placement.gpus) < lead.placement.world_size;
  // Only the largest world reports unlisted tests, since it shows best which ranks differ.
  if (lead.placement.world_size < largest_world_[lead.binary]) assignment.is_unlisted = nullptr;
  return assignment;
}

AssignedCase Scheduler::assign(const Attempt& attempt, const PlannedCase& one) const {
  return {.attempt = attempt,
          .name = one.info.id.name,
          .limit = one.needs.timeout.value_or(settings_.timeout) * settings_.timeout_scale,
          .gpu = one.needs.gpu,
          .nccl = one.needs.nccl,
          .seed = cases_.seed_of(attempt),
          .shake = settings_.shake.is_on ? shake::token_of({}) : ""};
}

Assignment Scheduler::assignment_for(const Job& job) const {
  if (!job.variations.empty()) return shaken_assignment_for(job);
  Assignment assignment = rules_for(job, Build::new_one);
  if (lead_of(job).is_old_only) return assignment;
  int round = 0;
  int repeat = cases_.repeat_of(job.attempts.front());
  for (const Attempt& attempt : job.attempts) {
    const PlannedCase& one = cases_.planned(attempt);
    if (std::exchange(repeat, cases_.repeat_of(attempt)) != cases_.repeat_of(attempt)) ++round;
    AssignedCase& assigned = assignment.cases.emplace_back(assign(attempt, one));
    assigned.round = round;
    assigned.stop_if_bad = settings_.fail_fast && failures_ + 1 >= settings_.max_failures &&
                           !retries_.any_left(attempt.case_index) &&
                           one.info.quarantined_until.empty();
  }
  return assignment;
}

std::vector<Gpu> Scheduler::gpus_to_lock(const Job& job) const {
  const PlannedCase& lead = lead_of(job);
  return lead.needs.exclusive ? work_.machine.gpus : gpus_of(lead, work_.machine);
}

void Scheduler::finish(const Job& job, const std::vector<AssignedCase>& unfinished) {
  queue_.give_back(job.lease);
  if (settings_.shake.is_on) go_on_shaking(job);
  if (!job.variations.empty()) return;
  const auto is_spare = [&](const Attempt& attempt) { return cases_.is_spare(attempt); };
  if (!std::ranges::all_of(job.attempts, is_spare) &&
      (rechecks_.has_reached_exit(job) || traits_of(binary_of(job).listing.kind).is_one_test))
    results_.add(record::Checked{job.number});
  rechecks_.ended(job);
  if (settings_.stress) cases_.record_counts();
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
  for (const Attempt& attempt : job.variations.empty() ? job.attempts : shaken_.give_up(job)) {
    is_recheck = rechecks_.conclude(attempt);
    if (!is_recheck && !needs_no_record(attempt, Outcome::not_run)) record_result(attempt, ranks);
    red_ = true;
  }
  if (is_recheck) take_entry(job, {StepId{StepKind::exit}, ranks});
  repeats_.end();
}

void Scheduler::excuse_the_rest() {
  for (const Attempt& attempt : cases_.without_result()) {
    record_result(attempt, not_run(rank_count(cases_.planned(attempt)),
                                   "--gtest_fail_fast ended the run before it", true));
  }
}

}  // namespace muster
