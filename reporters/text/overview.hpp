#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"
#include "reporters/text/folds.hpp"

// Phrases about a whole run, which all reports share. All results are printable.

namespace muster {

/// "0.61 s".
std::string in_seconds(Seconds duration);

/// "4 ranks", or "4 ranks, repeat 1".
std::string size_of(const CaseId& id);

/// Skipped, or not run with no rank blamed. Many such cases share a reason, so reports group them.
bool was_left_out(const CaseResult& result);

using Cases = std::vector<const CaseResult*>;

/// The cases that did not simply pass, by the section of a report that lists them.
struct CaseSections {
  explicit CaseSections(const Report& report);

  /// As `size_of`, or "4 ranks; 4 of 40, on rank 1" for a case that stands for equal failures.
  std::string about(const CaseResult& result) const;

  Folds folds;
  Cases failed;
  Cases not_run;  ///< with no rank blamed
  Cases flaky;
  Cases skipped;
  Cases quarantined;  ///< those that went wrong, and one case of each test that never did
};

/// What the run leaves out by --rerun-failed; empty for any other run.
std::string scope_of(const Manifest& manifest);

/// "12 tests: 10 passed, 1 skipped, 1 crashed".
std::string totals_of(const Report& report);

/// "4 ranks sharing 1 GPU (NVIDIA H100), seed 811", with as much as the manifest knows.
std::string setting_of(const Manifest& manifest);

}  // namespace muster
