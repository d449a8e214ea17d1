#include "harness/supervise/attempt_result.hpp"

#include <algorithm>

#include "core/model/merge.hpp"
#include "harness/supervise/case_results.hpp"

namespace muster {
namespace {

bool holds_failure(const RankReport& file) {
  return std::any_of(file.cases.begin(), file.cases.end(), [](const RankCase& one) {
    return is_bad(one.result.outcome) && !one.result.excused;
  });
}

/// Returns false, and makes the ending say why, if the report does not account for it.
bool check_ending(RankResult& ending, const RankReport& file) {
  const bool exited_zero = ending.outcome == Outcome::passed;
  if (ending.held_up || ending.has_preload_failure ||
      (!exited_zero && ending.outcome != Outcome::failed))
    return false;
  if (file.unreadable.empty() && holds_failure(file) != exited_zero) return true;
  ending.outcome = Outcome::failed;
  ending.notes.push_back(
      {.text = !file.unreadable.empty()
                   ? "left no readable report in " + file.origin + ": " + file.unreadable
               : exited_zero ? "exited with code 0, although its report holds a failure"
                             : "has no failure in its report to explain that"});
  return false;
}

/// The journal needs a result from every rank. Those added here leave the merged outcome as it is.
std::vector<RankResult> without_gaps(CaseResult&& merged) {
  const bool diverged = merged.outcome == Outcome::diverged;
  const bool has_gap = std::count(merged.ranks.begin(), merged.ranks.end(), std::nullopt) > 0;
  std::vector<RankResult> ranks;
  for (int rank = 0; rank < std::ssize(merged.ranks); ++rank) {
    RankResult& result = ranks.emplace_back(
        std::move(merged.ranks[rank]).value_or(RankResult{.notes = {{.text = "lacks this test"}}}));
    if (!has_gap || !diverged) continue;
    result.outcome = Outcome::diverged;
    result.held_up = std::count(merged.blamed_ranks.begin(), merged.blamed_ranks.end(), rank) == 0;
    result.cause = merged.cause;
  }
  return ranks;
}

void add_reported_cases(AttemptResult& attempt, std::vector<RankReport> files) {
  attempt.superseded = true;
  std::size_t unreadable = 0;
  for (int rank = 0; rank < std::ssize(files); ++rank) {
    RankReport& file = files[rank];
    attempt.superseded = check_ending(attempt.ranks.at(rank), file) && attempt.superseded;
    unreadable += file.unreadable.empty() ? 0 : 1;
    // The file belongs to the rank that wrote it, whatever rank it states.
    file.rank = rank;
    file.rank_count.reset();
    file.policy = {};
    file.binary_policies.clear();
    for (RankCase& one : file.cases) one.info.id.world_size = 0;
  }
  // The merge ends with an entry for each unreadable file, which the command's own entry replaces.
  std::vector<CaseResult> merged = merge(std::move(files), {}).cases;
  merged.resize(merged.size() - unreadable);
  // A retry that skipped every case must count as a skip, or it would clear an earlier crash.
  const auto is_skip = [](const CaseResult& one) { return one.outcome == Outcome::skipped; };
  if (attempt.superseded && std::all_of(merged.begin(), merged.end(), is_skip)) {
    for (RankResult& result : attempt.ranks) result.outcome = Outcome::skipped;
  }
  for (CaseResult& one : merged) {
    CaseInfo info = one.info;
    attempt.reported.push_back({std::move(info), without_gaps(std::move(one))});
    std::vector<RankResult>& ranks = attempt.reported.back().ranks;
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      ranks[rank].host = attempt.ranks.at(rank).host;
  }
}

}  // namespace

AttemptResult judge_attempt(std::vector<RankResult> ranks, SpeedFindings speed,
                            std::vector<RankReport> files, bool allow_partial_skips) {
  ranks.at(0).measurements = std::move(speed.measurements);
  for (const SpeedFault& fault : speed.faults) {
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
      if (fault.rank.value_or(rank) == rank) ranks[rank].outcome = Outcome::failed;
      ranks[rank].cause += (ranks[rank].cause.empty() ? "" : "\n") + fault.cause;
    }
  }
  AttemptResult attempt{.ranks = std::move(ranks), .allow_partial_skips = allow_partial_skips};
  if (!files.empty()) add_reported_cases(attempt, std::move(files));
  attempt.outcome = outcome_of(attempt.ranks, allow_partial_skips);
  for (const ReportedCase& one : attempt.reported) {
    if (!is_bad(attempt.outcome) && is_bad(outcome_of(one.ranks, allow_partial_skips)))
      attempt.outcome = Outcome::failed;
  }
  return attempt;
}

}  // namespace muster
