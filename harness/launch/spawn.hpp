#pragma once

#include <string>
#include <vector>

#include "harness/launch/child.hpp"

namespace muster {

/// Starts `program` with the launch's environment and descriptors, and no others. It gets SIGTERM
/// when the runner dies. Returns its pid, for the caller to wait for. Throws MachineError.
int spawn(const std::string& program, const std::vector<std::string>& words, const Launch& launch);

}  // namespace muster
