#pragma once

#include <string>
#include <vector>

#include "harness/gate/baseline.hpp"

namespace muster {

/// What the file holds; nothing if it is missing or empty. Throws UsageError if it is damaged.
Baseline baseline_to_extend(const std::string& path);

/// Replaces the entries of the tests that ran, and keeps those of other tests and other hardware.
/// Keeps the points that the tests' `axes` left out too. Drops the `stale` ones. Runs side by side
/// may save to one file. What tests measured before they `skipped` replaces only its namesakes.
/// Throws MachineError.
void save_baseline(const std::string& path, const Baseline& measured,
                   const std::vector<BaselineKey>& stale, const AxesOfTests& axes = {},
                   const Baseline& skipped = {});

}  // namespace muster
