#pragma once

#include <vector>

#include "core/model/report.hpp"

namespace muster::fuzz {

/// Larger worlds take no other path, and would take all of the fuzzer's time.
inline constexpr int most_ranks = 12;

/// The verdict fits the outcomes, and every report is well-formed and tells the same.
void check_reports(const Report& report, bool strict_junit);

/// The ranks' files are well-formed, and merge to the outcomes and blame that `ranks` merge to.
void check_rank_files(const std::vector<RankReport>& ranks, bool strict_junit);

}  // namespace muster::fuzz
