#pragma once

#include <cstddef>

namespace muster {

/// Raises the limit on open files to fit the ranks and `more` others. Throws MachineError.
void allow_descriptors_for(int ranks, std::size_t more);

}  // namespace muster
