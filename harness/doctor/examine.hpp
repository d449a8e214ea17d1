#pragma once

#include "harness/doctor/facts.hpp"
#include "harness/session/options.hpp"

namespace muster::doctor {

/// Gathers the facts, and runs the trial. Whatever may block runs in a child, under a limit. Throws
/// UsageError.
Facts examine(const Options& options);

}  // namespace muster::doctor
