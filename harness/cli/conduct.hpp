#pragma once

#include "harness/cli/preparation.hpp"

namespace muster {

/// Plans and runs what has been found, writes the reports, and returns the exit code. `began` is
/// when the command did. Throws UsageError before anything is written.
int conduct(const Options& options, Survey found, Time began);

}  // namespace muster
