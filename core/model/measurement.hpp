#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace muster {

/// How a measurement fared against a baseline, or against the old build.
struct Standing {
  enum class Kind : std::uint8_t { unchanged, faster, slower, no_baseline };
  Kind kind = Kind::no_baseline;
  double baseline = 0;  ///< its median, in seconds
  double change = 0;    ///< 0.25 is a quarter slower
  double allowed = 0;   ///< the tolerance, or more where the noise demands it
  /// Against the old build: the 95% confidence interval of `change`.
  std::optional<double> low;
  std::optional<double> high;
  bool uncertain = false;  ///< sampling ended in doubt, so the estimate alone gave `kind`
  bool of_mean = false;    ///< the figures compare means, since the medians hide the slowdown
  std::optional<double> doubtful_mean;  ///< the mean's change, if that alone leaves it uncertain
  bool operator==(const Standing&) const = default;
};

/// How a measurement fared against the one that it took turns with.
struct Pairing {
  std::string other;              ///< the name of that measurement
  std::optional<double> speedup;  ///< 2 is twice as fast as the other. None is inconclusive
  double low = 0;                 ///< the 95% confidence interval of the speed-up
  double high = 0;
  bool operator==(const Pairing&) const = default;
};

/// One muster::measure, over all ranks. Times are in seconds, and a sample is the slowest rank's.
struct MeasurementRecord {
  std::string name;  ///< unique within its test
  std::string mode;  ///< "host", "cold", "hot" or "graph"

  std::int32_t samples = 0;
  double median = 0;
  double p95 = 0;
  double spread = 0;  ///< the interquartile range over the median
  double low = 0;     ///< the 95% confidence interval of the median
  double high = 0;

  // The work of one call on one rank, and what the device could do; 0 where unknown.
  double bytes = 0;
  double flops = 0;
  double bus_factor = 0;  ///< bus bandwidth over bytes per second, for a collective
  double peak_bytes_per_second = 0;
  double peak_flops_per_second = 0;
  std::uint64_t peak_memory = 0;  ///< bytes of device memory taken since the test began

  std::optional<std::int32_t> straggler;  ///< a rank that was the slowest again and again
  std::int32_t throttled = 0;             ///< samples taken while a GPU's clock was low
  bool includes_launch = false;  ///< the callable waits for the GPU, so launch delay is timed too
  std::optional<double> tolerance;  ///< its own, in percent
  std::optional<Pairing> pairing;

  // Added by the runner.
  std::string gpu;        ///< the model; empty without GPUs
  std::string processor;  ///< the model, for a host time
  bool shared = false;    ///< ranks took turns on a GPU, so the time says nothing of real machines
  /// Each process's median. With several, the figures above are those of the middle process.
  std::vector<double> process_medians;
  std::optional<Standing> standing;

  bool operator==(const MeasurementRecord&) const = default;

  // Each is 0 where unknown.
  double bytes_per_second() const { return median > 0 ? bytes / median : 0; }
  double bus_bytes_per_second() const { return bytes_per_second() * bus_factor; }
  double flops_per_second() const { return median > 0 ? flops / median : 0; }
  double share_of_peak_bandwidth() const {
    return peak_bytes_per_second > 0 ? bytes_per_second() / peak_bytes_per_second : 0;
  }
  double share_of_peak_flops() const {
    return peak_flops_per_second > 0 ? flops_per_second() / peak_flops_per_second : 0;
  }
};

}  // namespace muster
