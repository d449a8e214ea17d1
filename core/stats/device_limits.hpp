#pragma once

#include <string>

namespace muster::stats {

/// What a rank's GPUs cannot exceed. A rate is per second, and 0 where it is unknown.
struct DeviceLimits {
  double memory_rate = 0;
  double cache_bytes = 0;  ///< these need not reach memory
  double cache_rate = 0;
  double flops_rate = 0;
};

/// Why this work cannot have been done in this time, or nothing if it can.
std::string unreachable_rate(const DeviceLimits& limits, double bytes, double flops,
                             double seconds);

}  // namespace muster::stats
