#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/model/measurement.hpp"

namespace muster::stats {

/// Order statistics only: times have long tails, and no distribution is assumed.
struct Summary {
  double median = 0;
  double p95 = 0;
  double spread = 0;  ///< the interquartile range over the median
  double low = 0;     ///< the 95% confidence interval of the median
  double high = 0;

  /// Half that interval, over the median.
  double uncertainty() const { return median > 0 ? (high - low) / 2 / median : 0; }
};

/// Fewer values give no interval with 95% confidence.
inline constexpr std::size_t fewest_samples = 6;

/// Interpolates between neighbours. `sorted` must not be empty.
double quantile(const std::vector<double>& sorted, double share);

/// `values` must not be empty.
Summary summarise(std::vector<double> values);

/// The speed-up of `candidate` over `other`, from samples taken in pairs. Sets no name.
Pairing pair_up(const std::vector<double>& other, const std::vector<double>& candidate);

/// A rank that was the slowest in most samples, and by a margin. `times` is by rank, then sample.
std::optional<int> straggler(const std::vector<std::vector<double>>& times);

}  // namespace muster::stats
