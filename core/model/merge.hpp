#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// Whether this rank is to blame for what went wrong.
bool is_at_fault(const RankResult& result);

/// The merge rule for one case: the outcome and the blame, from each rank's result.
///
///  1. Ranks with a bad outcome that were not held up are to blame, and the gravest of their
///     outcomes is the case's: crashed, then timed_out, diverged, failed. `not_run` blames nobody.
///  2. Otherwise held-up ranks give the outcome, and nobody is blamed.
///  3. Otherwise a case that some ranks lack has diverged, and the minority is to blame.
///  4. Otherwise it is not_run if it is so on any rank.
///  5. Otherwise ranks that skipped while others passed have diverged, unless the policy allows it.
CaseResult merge_case(CaseInfo info, std::vector<std::optional<RankResult>> ranks,
                      const Policy& policy);

/// Lines the ranks' cases up by identity (the nth of equal identities with the nth), merges each,
/// and judges the whole under `policy` together with any policy that the reports state. A report's
/// rank is the one it states, else the one in its name, else its place. There are at least
/// `expected_ranks`. A missing or unreadable report gets a `not_run` entry
/// that blames its rank, and no case passes without it. Throws UsageError if two reports claim one
/// rank, or if millions of results are missing. Fills in all but the manifest.
Report merge(std::vector<RankReport> reports, const Policy& policy, int expected_ranks = 0);

/// The same for reports that are read one by one. It holds once what they say alike about a case.
class Merger {
 public:
  void add(RankReport report);

  /// In the order of adding, and without their cases.
  std::span<RankReport> reports() { return reports_; }

  Report merge(const Policy& policy, int expected_ranks) &&;

 private:
  struct Entry {
    std::size_t info = 0;  ///< in `infos_`
    RankResult result;
  };

  std::vector<RankReport> reports_;
  std::vector<std::vector<Entry>> entries_;  ///< by report
  std::vector<CaseInfo> infos_;
};

}  // namespace muster
