#pragma once

#include <string>

#include "harness/trace/load.hpp"

namespace muster::tracing {

inline constexpr int perfetto_format = 1;
inline constexpr const char* perfetto_file = "trace.json";

/// All ranks on one clock, in the Trace Event format. `read_perfetto` gives the timelines back,
/// without their memory.
std::string perfetto_json(const Timelines& timelines);

}  // namespace muster::tracing
