#pragma once

// The run that --rerun-failed and `muster reduce` start from.

#include <filesystem>
#include <functional>
#include <optional>

#include "harness/results/run_state.hpp"

namespace muster {

struct EarlierRun {
  std::filesystem::path folder;
  RunState state;
  Report report;

  /// Whether a rerun must take in this case: it went wrong, or its policy forbids its outcome.
  bool did_not_pass(const CaseResult& result) const;
};

/// The run in this folder, also if its journal has been set aside. Throws UsageError.
EarlierRun read_earlier_run(const std::filesystem::path& folder);

/// The newest run directly under `root` that `fits`. Throws UsageError if one that is newer cannot
/// be read.
std::optional<EarlierRun> newest_run(const std::filesystem::path& root,
                                     const std::function<bool(const EarlierRun&)>& fits);

}  // namespace muster
