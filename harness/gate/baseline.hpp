#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// A test as it ran. Times compare only within one of these.
struct Circumstance {
  std::string test;
  int world_size = 0;
  std::string gpu;  ///< the model; empty without GPUs
  bool shared = false;
  auto operator<=>(const Circumstance&) const = default;

  /// As "4 ranks sharing NVIDIA H100".
  std::string hardware() const;
};

struct Timing {
  std::vector<double> medians;      ///< in seconds, one from each process
  std::optional<double> tolerance;  ///< the measurement's own, in percent
};

/// Timings by the name of their measurement. A test that ran and measured nothing has none.
using Baseline = std::map<Circumstance, std::map<std::string, Timing>>;

inline constexpr int baseline_format = 1;

/// Sorted, with a line for each measurement, so that a change is a small diff.
std::string baseline_json(const Baseline& baseline);

/// Both throw UsageError, naming the file.
Baseline parse_baseline(std::string_view bytes, const std::string& origin);
Baseline read_baseline(const std::string& path);

/// The models among these GPUs, as "NVIDIA H100". Empty for none.
std::string model_of(const std::vector<Gpu>& gpus);

/// What a run measured, and which of its tests ran without measuring.
Baseline baseline_of(const Report& report);

}  // namespace muster
