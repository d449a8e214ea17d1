#pragma once

#include <string>

#include "core/trace/timeline.hpp"

namespace muster::tracing {

/// As "gemm on stream 7".
std::string name_and_stream(const Operation& operation);

/// Says which GPU work a timer would miss whose events lie between two of the timeline's kernels:
/// the first that starts too early, or else the last that ends too late. Empty if there is none.
std::string work_outside(const Timeline& timeline, const Operation& first, const Operation& last);

}  // namespace muster::tracing
