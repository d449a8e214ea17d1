#include "core/stats/regression.hpp"

#include <algorithm>
#include <cmath>

#include "core/stats/summary.hpp"

namespace muster::stats {
namespace {

double squared_log_deviations(const std::vector<double>& values) {
  double mean = 0;
  for (const double value : values) mean += std::log(value) / static_cast<double>(values.size());
  double sum = 0;
  for (const double value : values) sum += std::pow(std::log(value) - mean, 2);
  return sum;
}

/// Leaves out processes that something disturbed: those far from the median, and one that stands
/// well apart from all the others.
std::vector<double> without_outliers(std::vector<double> medians) {
  constexpr double far = 0.25;
  constexpr double apart = 0.1;
  constexpr double times_the_next = 3;
  std::sort(medians.begin(), medians.end());
  // The lower of two middle values, since a disturbance only ever adds time.
  const double middle = medians[(medians.size() - 1) / 2];
  const auto distance = [&](double value) { return std::abs(value / middle - 1); };
  std::erase_if(medians, [&](double value) { return distance(value) > far; });
  std::sort(medians.begin(), medians.end(),
            [&](double a, double b) { return distance(a) < distance(b); });
  if (medians.size() > 1 &&
      distance(medians.back()) > std::max(apart, times_the_next * distance(medians.end()[-2])))
    medians.pop_back();
  return medians;
}

}  // namespace

Standing stand(const std::vector<double>& stored, const std::vector<double>& now,
               double tolerance) {
  constexpr double standard_errors = 3;
  constexpr double median_over_mean = 1.25;  // of their standard errors
  constexpr double beyond_furthest = 1.25;
  const std::vector<double> baseline = without_outliers(stored);
  Standing standing{.kind = Standing::Kind::unchanged, .baseline = summarise(baseline).median};
  // Two versions of a file may hold the very same samples, wild ones included.
  standing.change = now == stored ? 0 : summarise(now).median / standing.baseline - 1;

  // The noise is the baseline's, so that a change which adds noise cannot widen its own allowance.
  // A baseline of one process shows no noise, so the new run's is used instead.
  const std::vector<double> noise_sample = stored.size() > 1 ? baseline : without_outliers(now);
  const double variance = noise_sample.size() > 1 ? squared_log_deviations(noise_sample) /
                                                        static_cast<double>(noise_sample.size() - 1)
                                                  : 0;
  const double error =
      median_over_mean * std::sqrt(variance / static_cast<double>(baseline.size()) +
                                   variance / static_cast<double>(now.size()));
  const auto [fastest, slowest] = std::minmax_element(baseline.begin(), baseline.end());
  const double furthest =
      std::abs((standing.change > 0 ? *slowest : *fastest) / standing.baseline - 1);
  standing.allowed = std::max({tolerance, standard_errors * error, beyond_furthest * furthest});
  if (std::abs(standing.change) > standing.allowed) {
    standing.kind = standing.change > 0 ? Standing::Kind::slower : Standing::Kind::faster;
  }
  return standing;
}

}  // namespace muster::stats
