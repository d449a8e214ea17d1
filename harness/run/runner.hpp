#pragma once

#include <filesystem>

#include "harness/run/scheduler.hpp"

namespace muster {

/// Carries out the plan: starts each group when its lease is free, and runs the event loop until
/// all have ended. Returns the signal that interrupted it, or 0. Throws MachineError.
int run_plan(const Work& work, const Settings& settings, LaunchBackend& backend,
             const std::filesystem::path& folder, Results& results, Console& console);

}  // namespace muster
