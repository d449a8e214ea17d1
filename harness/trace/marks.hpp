#pragma once

#include <cstddef>

#include "core/trace/timeline.hpp"

namespace muster::tracing {

/// A graph's replay emits no NVTX ranges. This gives its kernels those that they had in an eager
/// run of the same work, and returns how many kernels it marked.
///
/// The graphs launched in one instance of a range are matched with an eager range of that name. Any
/// other launch is matched with the eager range, or round of ranges, that is most like it. A graph
/// that fits in several places is left as it is.
std::size_t carry_marks(const Timeline& eager, Timeline& graphed);

}  // namespace muster::tracing
