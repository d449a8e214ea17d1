#pragma once

#include <string>
#include <vector>

#include "harness/trace/alignment.hpp"

namespace muster::tracing {

/// Durations and end times in order, and the target against the reference. They are plain SVG, so
/// that a page needs neither network nor script.
std::string charts(const std::vector<const MatchedKernel*>& kernels);

}  // namespace muster::tracing
