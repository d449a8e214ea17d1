#include "core/stats/device_limits.hpp"

#include <algorithm>

#include "core/text/phrases.hpp"

namespace muster::stats {

std::string unreachable_rate(const DeviceLimits& limits, double bytes, double flops,
                             double seconds) {
  constexpr double margin = 1.1;  // for the clocks that a device reports
  const auto time_for = [](double amount, double rate) { return rate > 0 ? amount / rate : 0; };
  const double for_bytes = std::max(time_for(bytes - limits.cache_bytes, limits.memory_rate),
                                    time_for(bytes, limits.cache_rate));
  const double for_flops = time_for(flops, limits.flops_rate);
  if (std::max(for_bytes, for_flops) <= margin * seconds) return "";
  const std::string start = "it took " + time_text(seconds) + ", but the GPU needs at least ";
  if (for_flops > for_bytes) {
    return start + time_text(for_flops) +
           " for its `flops`. Work is missing, or `flops` or `precision` is wrong";
  }
  return start + time_text(for_bytes) +
         " for its `bytes`, even with its caches. Work is missing, or `bytes` is wrong. If one "
         "call reads the same data many times, set `rereads`";
}

}  // namespace muster::stats
