#include "harness/results/open_failures.hpp"

#include <algorithm>
#include <set>

#include "core/model/listing.hpp"

namespace muster {
namespace {

/// By name. If no token tells which of them failed the test, these are all that ran whole.
std::set<std::string> variations_behind(const shake::Record& record) {
  if (!record.replay.empty() && !record.tried.empty()) return {record.tried.back()};
  std::set<std::string> variations(record.tried.begin(), record.tried.end());
  std::erase_if(variations, [&](const std::string& one) { return record.lacks(one); });
  return variations;
}

bool failed_with_a_late_stream(const shake::Record& record) {
  const std::optional<shake::Variation> variation = shake::variation_of(record.replay);
  return variation && variation->kind == shake::Kind::streams;
}

/// With the commands that their JUnit files replace, since those can fail too.
std::vector<CaseResult> all_results(const RunState& run) {
  std::vector<CaseResult> results;
  results.reserve(run.size());
  for (std::size_t index = 0; index < run.size(); ++index) results.push_back(run.result(index));
  return results;
}

/// A rerun knows without a listing which tests it should have run.
bool hides_tests(const CaseResult& result, const record::Opened& run) {
  return result.info.outside_tests && result.info.id.name == listing_entry &&
         run.manifest.rerun_of.empty();
}

/// `are_shaken` if the failure may need their variations too.
void add_suspects(const std::vector<const CaseResult*>& tests, bool are_shaken, const RunState& run,
                  OpenFailure& open) {
  // A test whose shaking was cut short has no result, though it has run.
  std::set<CaseId> begun;
  for (const record::Began& began : run.beginnings())
    begun.insert(run.info(began.attempt.case_index).id);
  std::map<CaseId, std::size_t> places;
  for (const Suspect& one : open.suspects) places.emplace(one.id, places.size());
  for (const CaseResult* test : tests) {
    const CaseId& id = test->info.id;
    const bool lacks_result = test->outcome == Outcome::not_run;
    if (id == open.info.id || (lacks_result && !begun.contains(id))) continue;
    const auto [place, is_new] = places.emplace(id, open.suspects.size());
    if (is_new) open.suspects.push_back({test->info});
    if (!are_shaken) continue;
    std::set<std::string>& variations = open.suspects.at(place->second).variations;
    if (lacks_result) variations.insert(open.variations.begin(), open.variations.end());
    if (test->shaking() != nullptr) variations.merge(variations_behind(*test->shaking()));
  }
}

std::optional<std::string> first_left_out(const std::set<std::string>& variations,
                                          const shake::Record* record) {
  const auto found = std::ranges::find_if(
      variations, [&](const std::string& one) { return record == nullptr || record->lacks(one); });
  return found == variations.end() ? std::nullopt : std::optional(*found);
}

std::string gap_name(const OpenFailure& failure) {
  return "(rerun of " + failure.info.id.name + ")";
}

}  // namespace

std::vector<const CaseResult*> suspects_of(const CaseInfo& fault, const std::string& binary,
                                           const std::vector<CaseResult>& cases) {
  std::vector<const CaseResult*> tests;
  for (const CaseResult& one : cases) {
    if (one.info.id.binary == binary && !one.info.outside_tests) tests.push_back(&one);
  }
  const auto keep_if_any = [&](const auto& fits) {
    const bool any = std::ranges::any_of(tests, fits);
    if (any) std::erase_if(tests, [&](const CaseResult* one) { return !fits(one); });
    return any;
  };
  if (!fault.suite.empty())
    keep_if_any([&](const CaseResult* one) { return one->info.suite == fault.suite; });
  std::erase_if(tests, [](const CaseResult* one) { return one->outcome == Outcome::skipped; });
  // Under --stress, only the first repeat of a test that passes has an entry.
  for (const int repeat : {fault.id.repeat, 0}) {
    if (keep_if_any([&](const CaseResult* one) { return one->info.id.repeat == repeat; }))
      return tests;
  }
  return {};
}

void add_failure(const CaseResult& result, const std::vector<CaseResult>& cases,
                 const RunState& run, OpenFailure& open) {
  open.info = result.info;
  if (!is_bad(result.outcome) || result.excused) return;
  std::vector<const CaseResult*> suspects;
  const CaseId& id = result.info.id;
  const shake::Record* record = result.shaking();
  if (record != nullptr) {
    open.variations.merge(variations_behind(*record));
    open.needs_all_streams |=
        failed_with_a_late_stream(*record) && !record->has_streams_beyond_budget();
  }
  const bool is_untraced = record != nullptr && record->replay.empty();
  if (hides_tests(result, run.opened())) {
    const Narrowing& selection = run.opened().selection;
    if (!open.selection) open.selection = selection;
    std::erase_if(*open.selection, [&](const auto& one) { return !selection.contains(one); });
  } else if (result.info.outside_tests) {
    const bool is_gap = result.info.rerun.empty();
    if (!is_gap) suspects = suspects_of(result.info, id.binary, cases);
  } else if (id.name == test_of_command(id.binary).name() || is_untraced) {
    suspects = suspects_of({id}, id.binary, cases);  // any test in its processes may have a part
  } else if (record != nullptr && record->needs_earlier_tests()) {
    suspects = suspects_of(result.info, id.binary, cases);
  }
  if (!suspects.empty()) add_suspects(suspects, is_untraced, run, open);
}

bool covers(const Narrowing& later, const Narrowing& earlier) {
  return std::ranges::includes(earlier, later);
}

Clearance::Clearance(const std::vector<CaseResult>& cases) {
  for (const CaseResult& result : cases) {
    if (result.outcome == Outcome::skipped) continue;
    const CaseId& id = result.info.id;
    if (!went_wrong(id)) results_[id] = &result;
    if (const std::string file = ListedTest{.test = id.name}.section();
        file != id.name && result.outcome != Outcome::not_run)
      imported_.emplace(id.binary, file);
    if (result.shaking() != nullptr && !is_bad(result.outcome))
      of_commands_[{id.binary, id.repeat}] = result.shaking();
  }
}

bool Clearance::went_wrong(const CaseId& id) const {
  return results_.contains(id) && is_bad(results_.at(id)->outcome);
}

const shake::Record* Clearance::shaking_of(const CaseId& id) const {
  if (results_.contains(id) && results_.at(id)->shaking() != nullptr)
    return results_.at(id)->shaking();
  const auto command = of_commands_.find({id.binary, id.repeat});
  return command == of_commands_.end() ? nullptr : command->second;
}

/// A crash or a hang ends its processes before their tear-down. In quarantine, the others run
/// again.
bool Clearance::has_run_through(const CaseId& id) const {
  if (!results_.contains(id)) return has_imported(id);
  const CaseResult& result = *results_.at(id);
  return !is_bad(result.outcome) || result.outcome == Outcome::failed ||
         (result.outcome != Outcome::not_run && !result.info.quarantined_until.empty());
}

std::optional<std::string> Clearance::lack_for(const OpenFailure& failure) const {
  const shake::Record* record = shaking_of(failure.info.id);
  if (const auto lacking = first_left_out(failure.variations, record))
    return "it failed with " + *lacking + " before, and that is now left out, in whole or in part";
  if (failure.needs_all_streams && record != nullptr && record->has_streams_beyond_budget())
    return "it failed with a late stream before, and some are now beyond --shake-budget";
  for (const Suspect& suspect : failure.suspects) {
    const auto because = [&] { return "it failed before, perhaps because of " + suspect.id.name; };
    if (!has_run_through(suspect.id)) return because() + ", which has not run now";
    if (const auto lacking = first_left_out(suspect.variations, shaking_of(suspect.id)))
      return because() + " with " + *lacking + ", which is now left out, in whole or in part";
  }
  return std::nullopt;
}

std::optional<std::string> Clearance::gap_for(const OpenFailure& failure) const {
  if (!failure.info.outside_tests && !results_.contains(failure.info.id))
    return "it failed before, and is now skipped or gone";
  return lack_for(failure);
}

std::vector<Gap> unchecked_failures(const RunState& run, const std::vector<OpenFailure>& failures) {
  if (failures.empty()) return {};
  const std::vector<CaseResult> results = all_results(run);
  const Clearance clearance(results);
  std::vector<Gap> gaps;
  for (const OpenFailure& failure : failures) {
    const std::optional<std::string> why = clearance.gap_for(failure);
    if (!why || clearance.went_wrong(failure.info.id)) continue;
    gaps.push_back({gap_name(failure),
                    *why + ". If that is as it should be, run without --rerun-failed",
                    failure.info.id.binary});
  }
  return gaps;
}

const OpenFailure* failure_behind(const CaseInfo& entry, const RunState& run) {
  if (!entry.outside_tests) return nullptr;
  const std::vector<OpenFailure>& failures = run.opened().open_failures;
  const auto found = std::ranges::find_if(failures, [&](const OpenFailure& one) {
    return one.info.id.binary == entry.id.binary && gap_name(one) == entry.id.name;
  });
  return found == failures.end() ? nullptr : &*found;
}

std::vector<OpenFailure> open_failures_after(const RunState& run, const Report& report,
                                             const std::vector<const CaseResult*>& not_passed) {
  std::map<CaseId, OpenFailure> open;
  if (const std::vector<OpenFailure>& before = run.opened().open_failures; !before.empty()) {
    const std::vector<CaseResult> results = all_results(run);
    const Clearance clearance(results);
    for (const OpenFailure& failure : before) {
      const bool may_still_come = failure.info.outside_tests && !run.is_complete();
      if (may_still_come || clearance.went_wrong(failure.info.id) || clearance.gap_for(failure))
        open[failure.info.id] = failure;
    }
  }
  for (const CaseResult* result : not_passed) {
    // Anything else is a gap, or did not run.
    if (!result->info.rerun.empty() || result->shaking() != nullptr ||
        hides_tests(*result, run.opened()))
      add_failure(*result, report.cases, run, open[result->info.id]);
  }
  std::vector<OpenFailure> failures;
  for (auto& [id, failure] : open) {
    // A set-up's fault has kept its tests from running, so those stand for it.
    if (!failure.info.outside_tests || !failure.suspects.empty() || failure.selection)
      failures.push_back(std::move(failure));
  }
  return failures;
}

}  // namespace muster
