#include "harness/results/open_failures.hpp"

namespace muster {
namespace {

struct Recheck {
  bool has_failed = false;
  /// Empty if it has passed in all the variations that failed it.
  std::string gap = "it failed before, and is now skipped or gone";
};

std::map<CaseId, Recheck> rechecks_of(const RunState& run,
                                      const std::vector<OpenFailure>& failures) {
  if (failures.empty()) return {};
  std::vector<CaseResult> results;
  results.reserve(run.size());
  for (std::size_t index = 0; index < run.size(); ++index) results.push_back(run.result(index));
  const ShakenPasses passes(results);
  std::map<CaseId, const OpenFailure*> by_id;
  std::map<CaseId, Recheck> rechecks;
  for (const OpenFailure& failure : failures) {
    by_id[failure.info.id] = &failure;
    rechecks[failure.info.id] = {};
  }
  for (const CaseResult& result : results) {
    const auto failure = by_id.find(result.info.id);
    if (failure == by_id.end() || result.outcome == Outcome::skipped) continue;
    Recheck& recheck = rechecks[result.info.id];
    recheck.has_failed |= is_bad(result.outcome);
    const auto lacking = passes.first_lacking(result, failure->second->variations);
    recheck.gap = lacking ? "it failed with " + *lacking +
                                " before, and that is now left out, in whole or in part. If that "
                                "is as it should be, run it without --rerun-failed"
                          : "";
  }
  return rechecks;
}

}  // namespace

std::set<std::string> variations_behind(const CaseResult& result) {
  const shake::Record* record = result.shaking();
  if (record == nullptr || record->tried.empty() || !is_bad(result.outcome)) return {};
  if (!record->replay.empty()) return {record->tried.back()};
  std::set<std::string> variations(record->tried.begin(), record->tried.end());
  std::erase_if(variations, [&](const std::string& one) { return record->lacks(one); });
  return variations;
}

ShakenPasses::ShakenPasses(const std::vector<CaseResult>& cases) {
  for (const CaseResult& result : cases) {
    if (result.shaking() != nullptr && !is_bad(result.outcome))
      of_commands_[{result.info.id.binary, result.info.id.repeat}] = result.shaking();
  }
}

std::optional<std::string> ShakenPasses::first_lacking(
    const CaseResult& result, const std::set<std::string>& variations) const {
  const shake::Record* record = result.shaking();
  const auto command = of_commands_.find({result.info.id.binary, result.info.id.repeat});
  if (record == nullptr && command != of_commands_.end()) record = command->second;
  for (const std::string& variation : variations) {
    if (record == nullptr || record->lacks(variation)) return variation;
  }
  return std::nullopt;
}

std::vector<Gap> unchecked_failures(const RunState& run, const std::vector<OpenFailure>& failures) {
  std::vector<Gap> gaps;
  for (const auto& [id, recheck] : rechecks_of(run, failures)) {
    if (!recheck.has_failed && !recheck.gap.empty())
      gaps.push_back({"(rerun of " + id.name + ")", recheck.gap, id.binary});
  }
  return gaps;
}

std::vector<OpenFailure> open_failures_after(const RunState& run,
                                             const std::vector<const CaseResult*>& not_passed) {
  const std::vector<OpenFailure>& before = run.opened().open_failures;
  const std::map<CaseId, Recheck> rechecks = rechecks_of(run, before);
  std::map<CaseId, OpenFailure> open;
  for (const OpenFailure& failure : before) {
    const Recheck& recheck = rechecks.at(failure.info.id);
    if (recheck.has_failed || !recheck.gap.empty()) open[failure.info.id] = failure;
  }
  for (const CaseResult* result : not_passed) {
    const CaseInfo& info = result->info;
    const std::set<std::string> variations = variations_behind(*result);
    if (info.outside_tests || (info.rerun.empty() && variations.empty())) continue;
    open[info.id].info = info;
    open[info.id].variations.insert(variations.begin(), variations.end());
  }
  std::vector<OpenFailure> failures;
  failures.reserve(open.size());
  for (auto& [id, failure] : open) failures.push_back(std::move(failure));
  return failures;
}

}  // namespace muster
