#include "core/stats/summary.hpp"

#include <algorithm>
#include <cmath>

namespace muster::stats {

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double above = sorted[std::min(below + 1, sorted.size() - 1)];
  return sorted[below] + (above - sorted[below]) * (place - static_cast<double>(below));
}

Summary summarise(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  // The count of values below the true median is binomial; this is its normal approximation.
  const auto count = static_cast<double>(values.size());
  const auto outside =
      static_cast<std::size_t>(std::max(1.0, (count + 1) / 2 - 0.98 * std::sqrt(count))) - 1;
  const double median = quantile(values, 0.5);
  return {median, quantile(values, 0.95),
          median > 0 ? (quantile(values, 0.75) - quantile(values, 0.25)) / median : 0,
          values[outside], values[values.size() - 1 - outside]};
}

Pairing pair_up(const std::vector<double>& other, const std::vector<double>& candidate) {
  constexpr double most_uncertainty = 0.1;
  constexpr double shortest_time = 1e-12;  // a clock too coarse for the work can read 0
  std::vector<double> ratios;
  ratios.reserve(other.size());
  for (std::size_t i = 0; i < other.size(); ++i) {
    ratios.push_back(std::max(other[i], shortest_time) / std::max(candidate[i], shortest_time));
  }
  const Summary summary = summarise(ratios);
  Pairing pairing{.low = summary.low, .high = summary.high};
  if (ratios.size() >= fewest_samples && summary.uncertainty() <= most_uncertainty)
    pairing.speedup = summary.median;
  return pairing;
}

std::optional<int> straggler(const std::vector<std::vector<double>>& times) {
  constexpr double margin = 1.02;
  constexpr double most = 0.75;
  for (std::size_t rank = 0; rank < times.size() && times.size() > 1; ++rank) {
    std::size_t last = 0;
    for (std::size_t sample = 0; sample < times[rank].size(); ++sample) {
      const auto is_well_ahead = [&](const std::vector<double>& peer) {
        return &peer == &times[rank] || peer[sample] * margin < times[rank][sample];
      };
      last += std::all_of(times.begin(), times.end(), is_well_ahead) ? 1 : 0;
    }
    if (static_cast<double>(last) > most * static_cast<double>(times[rank].size()))
      return static_cast<int>(rank);
  }
  return std::nullopt;
}

}  // namespace muster::stats
