#pragma once

// What --against names for a program: which file, and how it is to be started.

#include <string>

#include "harness/run/old_build.hpp"
#include "harness/session/options.hpp"

namespace muster {

/// Points the options at the old counterpart of a program. Returns why there is none, if so.
std::string aim_at_old(Options& options, const std::string& path, OldProgram& old);

}  // namespace muster
