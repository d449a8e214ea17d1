#pragma once

#include "harness/run/scheduler.hpp"
#include "harness/session/options.hpp"

namespace muster {

/// Settles the seeds and the debugger, and checks the options against the plan. Throws UsageError.
/// A wrapper or command is looked for only if `programs_are_here`, and not just on other nodes.
Settings run_settings(const Options& options, const Work& work, bool programs_are_here);

}  // namespace muster
