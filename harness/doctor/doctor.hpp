#pragma once

#include "harness/session/options.hpp"

namespace muster::doctor {

/// `muster doctor`. Returns the exit code.
int check_machine(const Options& options);

}  // namespace muster::doctor
