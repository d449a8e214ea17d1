#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "reporters/data/table.hpp"

namespace muster::profile {

inline constexpr const char* ncu_report_ending = ".ncu-rep";

struct KeyMetric {
  const char* name;  ///< ncu's
  const char* label;
  double scale;  ///< from ncu's base unit to the label's
};

inline constexpr std::array<KeyMetric, 8> key_metrics = {{
    {"gpu__time_duration.sum", "duration (µs)", 1e-3},
    {"sm__throughput.avg.pct_of_peak_sustained_elapsed", "compute throughput (%)", 1},
    {"gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed", "memory throughput (%)",
     1},
    {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", "DRAM throughput (%)", 1},
    {"lts__t_sector_hit_rate.pct", "L2 hit rate (%)", 1},
    {"sm__warps_active.avg.pct_of_peak_sustained_active", "achieved occupancy (%)", 1},
    {"launch__registers_per_thread", "registers per thread", 1},
    {"launch__shared_mem_per_block", "shared memory per block (bytes)", 1},
}};

struct ProfiledLaunch {
  std::string kernel;  ///< with its grid and block
  /// As `key_metrics`; NaN for one that was not collected.
  std::array<double, key_metrics.size()> values{};
};

/// From `ncu --import --csv --page raw`. Throws UsageError.
std::vector<ProfiledLaunch> read_ncu_csv(const std::string& text);

/// A row for each kernel and metric, and a column for each rank.
Table metrics_table(const std::map<int, std::vector<ProfiledLaunch>>& by_rank);

}  // namespace muster::profile
