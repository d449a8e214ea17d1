#pragma once

// The run that --rerun-failed and `muster reduce` start from.

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "harness/results/run_state.hpp"

namespace muster {

struct EarlierRun {
  std::filesystem::path folder;
  RunState state;
  Report report;
  std::vector<OpenFailure> open_failures;
  /// Those, and all other cases that went wrong or whose policy forbids their outcome.
  std::vector<CaseInfo> to_rerun;
  std::vector<CaseInfo> unchecked;  ///< tests that passed or skipped, with no tear-down after them
};

/// The run in this folder, also if its journal has been set aside. Throws UsageError.
EarlierRun read_earlier_run(const std::filesystem::path& folder);

/// The newest run directly under `root` that `fits`. Throws UsageError if one that is newer cannot
/// be read.
std::optional<EarlierRun> newest_run(const std::filesystem::path& root,
                                     const std::function<bool(const EarlierRun&)>& fits);

}  // namespace muster
