#pragma once

#include <filesystem>
#include <vector>

#include "harness/run/scheduler.hpp"

namespace muster {

/// One suite of a run: all of it, unless the run comes from muster.toml.
struct Workload {
  const Work& work;
  const Settings& settings;
  LaunchBackend& backend;
};

/// Carries out the plans: starts each group when its lease is free, at most `jobs` at once, and
/// runs the event loop until all have ended. Returns the signal that interrupted it, or 0. Throws
/// MachineError.
int run_plans(const std::vector<Workload>& workloads, int jobs, const std::filesystem::path& folder,
              Results& results, Console& console);

}  // namespace muster
