#include "harness/supervise/case_results.hpp"

#include <algorithm>

#include "core/model/merge.hpp"

namespace muster {

Outcome outcome_of(const std::vector<RankResult>& results, bool allow_partial_skips) {
  const auto passed = [](const RankResult& result) { return result.outcome == Outcome::passed; };
  if (std::all_of(results.begin(), results.end(), passed)) return Outcome::passed;
  return merge_case({}, {results.begin(), results.end()},
                    {.allow_partial_skips = allow_partial_skips})
      .outcome;
}

std::vector<RankResult> not_run(int world_size, const std::string& cause, bool excused) {
  return std::vector<RankResult>(world_size, {Outcome::not_run, false, excused, cause});
}

std::vector<RankResult> skipped(int world_size, const std::string& cause, bool excused) {
  return std::vector<RankResult>(world_size, {Outcome::skipped, false, excused, cause});
}

std::vector<RankResult> results_of(const Gap& gap, int world_size) {
  if (gap.outcome == Outcome::not_run) return not_run(world_size, gap.cause);
  // Any other outcome blames its ranks, and only one process lists a binary.
  return {{.outcome = gap.outcome, .cause = gap.cause}};
}

std::vector<RankResult> unfinished_results(int world_size, const std::string& cause,
                                           const std::vector<std::pair<int, Note>>& failures) {
  std::vector<RankResult> ranks = not_run(world_size, cause);
  for (const auto& [rank, note] : failures) {
    ranks.at(rank).outcome = Outcome::failed;
    ranks[rank].notes.push_back(note);
  }
  return ranks;
}

std::vector<RankResult> final_results(const std::vector<std::vector<RankResult>>& attempts,
                                      bool allow_partial_skips) {
  const auto outcome = [&](const auto& ranks) { return outcome_of(ranks, allow_partial_skips); };
  // A retry that skipped, or never ran, does not wipe out the failure before it.
  auto last = attempts.end() - 1;
  while (last != attempts.begin() &&
         (outcome(*last) == Outcome::skipped || outcome(*last) == Outcome::not_run)) {
    --last;
  }
  // If no attempt got to run the test, a later skip stands.
  if (outcome(*last) == Outcome::not_run && outcome(attempts.back()) == Outcome::skipped)
    return attempts.back();
  std::vector<RankResult> ranks = *last;
  if (last == attempts.begin()) return ranks;
  std::vector<const std::vector<RankResult>*> failures;  // a pass may come before a recheck's
  for (auto tried = attempts.begin(); tried != last; ++tried) {
    if (is_bad(outcome(*tried))) failures.push_back(&*tried);
  }
  const bool flaky = outcome(ranks) == Outcome::passed;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (flaky) ranks[rank].outcome = Outcome::flaky;
    for (const std::vector<RankResult>* tried : failures)
      ranks[rank].earlier.emplace_back((*tried)[rank]).earlier.clear();
  }
  return ranks;
}

}  // namespace muster
