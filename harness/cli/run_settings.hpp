#pragma once

#include "harness/cli/options.hpp"
#include "harness/run/agenda.hpp"

namespace muster {

/// Settles the seeds and the debugger, and checks the options against the plan. Throws UsageError.
Settings run_settings(const Options& options, const Work& work);

}  // namespace muster
