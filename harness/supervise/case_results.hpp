#pragma once

// The results of cases that no group ran to their end, and of cases that ran several times.

#include <string>
#include <utility>
#include <vector>

#include "core/model/checklist.hpp"

namespace muster {

/// What the merge rule makes of one attempt.
Outcome outcome_of(const std::vector<RankResult>& results, bool allow_partial_skips);

/// `excused` is as in RankResult.
std::vector<RankResult> not_run(int world_size, const std::string& cause, bool excused = false);
std::vector<RankResult> skipped(int world_size, const std::string& cause, bool excused = false);

std::vector<RankResult> results_of(const Gap& gap, int world_size);

/// For a case that the run's end cut short. `failures` are those noted until then, with their
/// ranks.
std::vector<RankResult> unfinished_results(int world_size, const std::string& cause,
                                           const std::vector<std::pair<int, Note>>& failures);

/// From one or more attempts, oldest first. A pass after a failure is flaky.
std::vector<RankResult> final_results(const std::vector<std::vector<RankResult>>& attempts,
                                      bool allow_partial_skips);

}  // namespace muster
