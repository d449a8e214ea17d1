#pragma once

#include <string>

#include "core/model/machine.hpp"

namespace muster {

/// What `muster topology --json` prints. Ends with a newline.
std::string topology_json(const Machine& machine);

/// What `muster topology` prints. Ends with a newline.
std::string topology_text(const Machine& machine);

}  // namespace muster
