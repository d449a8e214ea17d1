#pragma once

#include <cstddef>

namespace muster {

/// Raises the limit on open files for so many ranks, and `more`. Throws MachineError.
void allow_descriptors_for(int ranks, std::size_t more);

}  // namespace muster
