#include "harness/run/shaken_cases.hpp"

#include <algorithm>
#include <utility>

#include "core/model/merge.hpp"
#include "harness/supervise/case_results.hpp"
#include "harness/supervise/shaken_result.hpp"

namespace muster {
namespace {

using TrialsByCase = std::map<std::size_t, std::vector<shake::Trial>>;

bool allocates_less(const shake::Trial& later, const shake::Trial& first) {
  return !std::ranges::equal(later.reports, first.reports, std::ranges::greater_equal(),
                             &shake::Report::allocations, &shake::Report::allocations);
}

/// What tests allocate once in a process gets its fences only in the first round. So later rounds
/// of bounds are dropped then, and come again in fresh processes.
void drop_rounds_that_missed_memory(TrialsByCase& trials) {
  const auto missed = [](const auto& entry) {
    const std::vector<shake::Trial>& own = entry.second;
    return own.size() > 1 && own[1].variation.fences() && !own[1].failure &&
           allocates_less(own[1], own[0]);
  };
  if (std::ranges::none_of(trials, missed)) return;
  for (auto& [index, own] : trials) {
    if (own.size() > 1 && own[1].variation.fences() && !own.back().failure) own.resize(1);
  }
}

void note_finding(const ShakenCases::Held& held, const shake::Conclusion& found,
                  std::vector<command::Noted>& notes) {
  std::string text = found.cause + ". That is not narrowed down yet";
  if (!held.after_earlier) text += ". To repeat it, add --shake-replay " + found.record.replay;
  const std::vector<RankResult>& ranks = held.failures.at(found.failure.value_or(0)).ranks;
  const std::vector<int> blamed = merge_case({}, {ranks.begin(), ranks.end()}, {}).blamed_ranks;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    if (!blamed.empty() && std::ranges::count(blamed, rank) == 0) continue;
    notes.push_back({held.attempt, rank, {.text = text}, {found.record}});
    for (const Note& note : ranks[rank].notes) notes.push_back({held.attempt, rank, note});
  }
}

bool is_companion(const Job& job, const Attempt& attempt) {
  return std::cmp_less(attempt.number, job.companions);
}

}  // namespace

std::vector<Attempt> ShakenCases::Held::companions() const {
  std::vector<Attempt> attempts;
  for (std::size_t at = 0; after_earlier && at < earlier_count; ++at)
    attempts.push_back({earlier->at(at), static_cast<int>(at)});
  return attempts;
}

shake::Conclusion ShakenCases::Held::conclusion() const {
  using enum shake::Conclusion::Finding;
  shake::Conclusion found = search().conclusion();
  if (is_cleared_of_shared_fault && found.failure == shared_fault && found.finding == unexplained)
    found.failure.reset();
  if (!after_earlier || found.failure_alone || found.replay_skips_alone) return found;
  // Nothing has then been learnt about the failure that it had in company.
  if (alone.conclusion().finding == unconfirmed && !found.failure && found.record.tried.empty())
    return alone.conclusion();
  if (earlier_count > 0)
    found.record.leave_out(shake::Record::by_itself,
                           "it does not pass without the tests before it");
  if (!usual_faults.empty())
    found.record.leave_out("a tear-down or the exit", "it goes wrong without the other tests");
  return found;
}

void ShakenCases::take_report(const command::Shaken& shaken) {
  shake::merge_into(reports_[shaken.attempt.case_index][shaken.rank], shaken.report);
}

shake::Trial ShakenCases::trial_of(const Attempt& attempt, const AttemptResult& result) {
  shake::Trial trial{.reports = shake::Reports(result.ranks.size())};
  for (auto& [rank, report] : reports_[attempt.case_index])
    trial.reports.at(rank) = std::move(report);
  forget_reports(attempt);
  for (const RankResult& rank : result.ranks) trial.took = std::max(trial.took, rank.duration);
  return trial;
}

std::shared_ptr<std::vector<std::size_t>> ShakenCases::passed_at(const Job& job,
                                                                 const Place& place) {
  auto& cases = passed_[&job][place];
  if (!cases) cases = std::make_shared<std::vector<std::size_t>>();
  return cases;
}

std::string ShakenCases::hold(const Job& job, const Attempt& attempt, const Place& place,
                              Rounds rounds, AttemptResult& result) {
  const shake::Trial as_is = trial_of(attempt, result);
  if (!shake::has_used_a_gpu(as_is.reports)) return "it was not seen to queue work on a GPU";
  const auto earlier = passed_at(job, place);
  held_.emplace(attempt.case_index, Held{attempt,
                                         place.first,
                                         rounds,
                                         std::move(result),
                                         as_is,
                                         earlier,
                                         earlier->size(),
                                         job.attempts.size() > earlier->size() + 1,
                                         {settings_, as_is, rounds != Rounds::none}});
  newly_held_[&job].push_back(attempt.case_index);
  return "";
}

void ShakenCases::passed(const Job& job, const Attempt& attempt, const Place& place) {
  forget_reports(attempt);
  passed_at(job, place)->push_back(attempt.case_index);
}

void ShakenCases::take_result(const Job& job, const Attempt& attempt, AttemptResult result,
                              bool is_excused) {
  shake::Trial trial = trial_of(attempt, result);
  if (is_companion(job, attempt)) {
    if (is_bad(result.outcome) && result.outcome != Outcome::not_run)
      with_failed_companion_.insert(&job);
    return;
  }
  Held& held = held_.at(attempt.case_index);
  trial.variation = job.variations.at(attempt.number);
  trial.was_skipped = result.outcome == Outcome::skipped;
  trial.was_not_run = result.outcome == Outcome::not_run;
  if (trial.was_skipped) {
    for (shake::Report& report : trial.reports) {
      report.applied = 0;
      report.obstacle = "the test then skipped itself, or failed as expected";
    }
  } else if (is_bad(result.outcome) && !is_excused) {
    trial.failure = held.failures.size();
    trial.signs = signs_of(result);
    held.failures.push_back(std::move(result));
  } else if (std::string missed =
                 compare_reported_cases(held.as_is, result, shake::name_of(trial.variation));
             !missed.empty()) {
    trial.reports.at(0).obstacle = std::move(missed);
  }
  ran_[&job].push_back({attempt.case_index, std::move(trial)});
}

void ShakenCases::take_entry(const Job& job, const command::Entry& entry,
                             const std::function<bool(const Attempt&)>& is_quarantined) {
  std::vector<Ran>& ran = ran_[&job];
  // A set-up's fault reaches its tests by itself.
  if (entry.step.kind < StepKind::test || ran.empty() || ran.back().trial.failure) return;
  const auto counts = std::find_if(ran.rbegin(), ran.rend(), [&](const Ran& one) {
    return !is_quarantined(held_.at(one.case_index).attempt);
  });
  Ran& blamed = counts == ran.rend() ? ran.back() : *counts;
  const std::size_t last = blamed.case_index;
  Held& held = held_.at(last);
  const FaultSigns signs = signs_of(entry.step.name(), entry.ranks);
  if (!held.usual_faults.empty() && std::ranges::includes(held.usual_faults, signs)) return;
  AttemptResult result{entry.ranks, outcome_of(entry.ranks, false)};
  explain(result, "the test itself passed, and then " + entry.step.name() + " went wrong");
  blamed.trial.failure = held.failures.size();
  blamed.trial.signs = signs;
  blamed.trial.was_not_run = result.outcome == Outcome::not_run;
  held.faults_outside[held.failures.size()] = signs;
  held.failures.push_back(std::move(result));
  for (const Ran& one : ran) {
    if (one.case_index == last) continue;
    held_.at(one.case_index).search().isolate();
    held.suspects.insert(one.case_index);
    held.shared_fault = blamed.trial.failure;
  }
  if (std::erase_if(ran, [&](const Ran& one) { return one.case_index != last; }) == 0)
    own_faults_[last].insert(signs.begin(), signs.end());
}

/// A case waits for its suspects, one of which may turn out to cause its fault.
std::vector<ShakenCases::Held> ShakenCases::take_concluded() {
  const auto is_being_shaken = [&](std::size_t index) {
    return held_.contains(index) && !searched_.contains(index);
  };
  std::vector<Held> concluded;
  for (const std::size_t index : std::set(searched_)) {
    if (std::ranges::any_of(held_.at(index).suspects, is_being_shaken)) continue;
    searched_.erase(index);
    Held& held = concluded.emplace_back(std::move(held_.extract(index).mapped()));
    if (!held.shared_fault) continue;
    FaultSigns known;
    for (const std::size_t other : held.suspects) known.merge(FaultSigns(own_faults_[other]));
    held.is_cleared_of_shared_fault =
        std::ranges::includes(known, held.faults_outside.at(*held.shared_fault));
  }
  return concluded;
}

std::vector<std::size_t> ShakenCases::take_cases_of(const Job& job) {
  std::vector<std::size_t> cases = std::move(newly_held_[&job]);
  newly_held_.erase(&job);
  std::set<std::size_t> seen;
  for (std::size_t at = job.companions; at < job.variations.size(); ++at) {
    if (seen.insert(job.attempts[at].case_index).second)
      cases.push_back(job.attempts[at].case_index);
  }
  return cases;
}

/// Round by round, as GoogleTest repeats its tests.
Job ShakenCases::job_for(const Lease& lease, const std::vector<std::size_t>& cases) const {
  std::map<std::size_t, std::vector<std::pair<std::size_t, shake::Variation>>> rounds;
  for (const std::size_t index : cases) {
    std::size_t round = 0;
    for (shake::Variation& one : held_.at(index).search().next())
      rounds[round++].emplace_back(index, std::move(one));
  }
  Job job{lease, held_.at(cases.front()).companions()};
  job.companions = job.attempts.size();
  job.variations.resize(job.companions);
  for (auto& [number, round] : rounds) {
    for (auto& [index, variation] : round) {
      job.attempts.push_back({index, static_cast<int>(job.attempts.size())});
      job.variations.push_back(std::move(variation));
    }
  }
  return job;
}

void ShakenCases::take_trials(const Job& job) {
  std::vector<Ran> ran = std::move(ran_[&job]);
  ran_.erase(&job);
  const bool has_exited = at_exit_.erase(&job) > 0;
  // Then all that is known is that it fails alone.
  if (with_failed_companion_.erase(&job) > 0 || (job.companions > 0 && ran.empty())) {
    Held& held = held_.at(job.attempts.back().case_index);
    held.after_earlier.reset();
    held.earlier_count = 0;
    return;
  }
  const bool has_failed =
      std::ranges::any_of(ran, [](const Ran& one) { return one.trial.failure.has_value(); });
  const bool ended_unasked =
      !ran.empty() && job.companions + ran.size() < job.variations.size() && !has_failed;
  TrialsByCase trials;
  for (Ran& one : ran) {
    // The last would end them in the same way again.
    one.trial.is_unchecked = (has_failed || !has_exited) && &one != &ran.back();
    std::vector<shake::Trial>& own = trials[one.case_index];
    if (own.empty() || !own.back().failure) own.push_back(std::move(one.trial));
  }
  drop_rounds_that_missed_memory(trials);
  for (const auto& [index, own] : trials) held_.at(index).search().take(own);
  if (ended_unasked) held_.at(ran.back().case_index).search().cool_down();
}

/// It may need the tests before it, and a tear-down any others.
void ShakenCases::search_again_if_it_fails_alone(Held& held) const {
  const shake::Conclusion& found = held.search().conclusion();
  const bool was_skipped = held.search().is_done() && found.replay_skips_alone && !found.failure;
  if (!found.failure_alone && !was_skipped) return;
  if (held.earlier_count == 0 || held.after_earlier) {
    if (!found.failure_alone) return;
    const auto fault = held.faults_outside.find(*found.failure_alone);
    constexpr int most_steps = 4;
    if (fault == held.faults_outside.end() || !held.had_other_tests ||
        ++held.usual_fault_count > most_steps)
      return;
    held.usual_faults.insert(fault->second.begin(), fault->second.end());
  }
  // GoogleTest would repeat the earlier tests in each round, so there are no rounds.
  held.after_earlier.emplace(settings_, held.first_run, false).isolate();
}

ShakenCases::Sequel ShakenCases::finish(const Job& job) {
  passed_.erase(&job);
  take_trials(job);
  Sequel sequel;
  // By repeat, and by number of rounds where that must be equal.
  std::map<std::pair<int, std::size_t>, std::vector<std::size_t>> together;
  for (const std::size_t index : take_cases_of(job)) {
    reports_.erase(index);
    Held& held = held_.at(index);
    search_again_if_it_fails_alone(held);
    if (const auto found = held.has_told_of_finding ? std::nullopt : held.search().confirmed()) {
      held.has_told_of_finding = true;
      note_finding(held, *found, sequel.findings);
    }
    if (held.search().is_done()) {
      searched_.insert(index);
    } else if (held.search().may_have_company()) {
      const std::size_t rounds = held.rounds == Rounds::any ? 0 : held.search().next().size();
      together[{held.repeat, rounds}].push_back(index);
    } else {
      sequel.jobs.push_back(job_for(job.lease, {index}));
    }
  }
  for (const auto& [key, cases] : together) sequel.jobs.push_back(job_for(job.lease, cases));
  sequel.concluded = take_concluded();
  return sequel;
}

std::vector<Attempt> ShakenCases::give_up(const Job& job) {
  std::vector<Attempt> attempts;
  for (const std::size_t index : take_cases_of(job))
    attempts.push_back(held_.extract(index).mapped().attempt);
  return attempts;
}

bool ShakenCases::expects_a_fault(const Job& job) const {
  return !held_.at(job.attempts.back().case_index).usual_faults.empty();
}

Seconds ShakenCases::limit_for(const Job& job, const Attempt& attempt, Seconds usual) const {
  if (usual == Seconds::zero() || is_companion(job, attempt)) return usual;
  return 2 * usual +
         held_.at(attempt.case_index).search().added_time(job.variations.at(attempt.number));
}

}  // namespace muster
