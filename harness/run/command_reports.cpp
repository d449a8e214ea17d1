#include "harness/run/command_reports.hpp"

#include <algorithm>

#include "core/model/merge.hpp"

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
  if (ending.held_up || (!exited_zero && ending.outcome != Outcome::failed)) return false;
  if (file.unreadable.empty() && holds_failure(file) != exited_zero) return true;
  ending.outcome = Outcome::failed;
  ending.notes.push_back(
      {.text = !file.unreadable.empty()
                   ? "left no readable report in " + file.origin + ": " + file.unreadable
               : exited_zero ? "exited with code 0, although its report holds a failure"
                             : "has no failure in its report to explain that"});
  return false;
}

/// The journal needs a result from every rank, and these merge to what the gaps did.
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

}  // namespace

CommandReports reconcile(std::vector<RankReport> files, std::vector<RankResult> endings) {
  CommandReports found{.agree = true};
  std::size_t unreadable = 0;
  for (int rank = 0; rank < std::ssize(files); ++rank) {
    RankReport& file = files[rank];
    found.agree = check_ending(endings.at(rank), file) && found.agree;
    unreadable += file.unreadable.empty() ? 0 : 1;
    // Whatever a file states of its place, it is this rank's.
    file.rank = rank;
    file.rank_count.reset();
    file.policy = {};
    for (RankCase& one : file.cases) one.info.id.world_size = 0;
  }
  found.command = std::move(endings);
  // The merge ends with an entry for each unreadable file, which the command's own entry replaces.
  std::vector<CaseResult> merged = merge(std::move(files), {}).cases;
  merged.resize(merged.size() - unreadable);
  // So that a retry which skipped everything clears no earlier crash.
  const auto skipped = [](const CaseResult& one) { return one.outcome == Outcome::skipped; };
  if (found.agree && std::all_of(merged.begin(), merged.end(), skipped)) {
    for (RankResult& result : found.command) result.outcome = Outcome::skipped;
  }
  for (CaseResult& one : merged) {
    CaseInfo info = one.info;
    found.cases.push_back({std::move(info), without_gaps(std::move(one))});
    std::vector<RankResult>& ranks = found.cases.back().ranks;
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
      ranks[rank].host = found.command.at(rank).host;
  }
  return found;
}

}  // namespace muster
