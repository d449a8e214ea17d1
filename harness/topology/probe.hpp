#pragma once

#include <string>
#include <string_view>

#include "core/model/machine.hpp"

namespace muster {

/// Asks the driver and NVML about the visible GPUs, and returns the machine or the failure as one
/// line of JSON. Call it in a child process with a deadline: a sick driver can block for ever, and
/// a process that has initialised CUDA cannot hand it on through fork.
std::string probe_here();

/// Reads what `probe_here` returned. Throws MachineError if the probe failed, or on any other text.
Machine machine_from_probe(std::string_view text);

}  // namespace muster
