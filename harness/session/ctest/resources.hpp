#pragma once

#include "core/model/machine.hpp"

namespace muster {

/// The GPUs that ctest has allotted to this entry through CTEST_RESOURCE_GROUP_*, or all if it has
/// allotted none. An id is a position among the visible GPUs. Throws UsageError for any other id.
Machine allotted_part(Machine machine);

}  // namespace muster
