#include "core/stats/paired.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/stats/summary.hpp"

namespace muster::stats {
namespace {

double mean_without(std::size_t at_each_end, const std::vector<double>& sorted) {
  const auto cut = static_cast<std::ptrdiff_t>(at_each_end);
  return std::accumulate(sorted.begin() + cut, sorted.end() - cut, 0.0) /
         static_cast<double>(sorted.size() - 2 * at_each_end);
}

/// The probability that |t| is below sqrt(degrees) * tan(angle), by the finite series for it.
double student_within(double angle, int degrees) {
  const bool is_odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double term = is_odd ? cosine : 1;
  double sum = 0;
  for (int power = is_odd ? 1 : 0; power <= degrees - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return is_odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

}  // namespace

double student_bound(double probability, int degrees) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = (low + high) / 2;
    (student_within(middle, degrees) < 1 - probability ? low : high) = middle;
  }
  return std::sqrt(degrees) * std::tan(low);
}

PairResult compare_turns(const std::vector<double>& old_times,
                         const std::vector<double>& new_times) {
  std::vector<double> changes;
  changes.reserve(old_times.size());
  for (std::size_t round = 0; round < old_times.size(); ++round)
    changes.push_back(std::log(new_times[round] / old_times[round]));
  std::sort(changes.begin(), changes.end());
  // If going first matters, the changes have two modes, and a median would jump between them. So
  // this is the mean of the middle half, whose error is about this share of that half's width.
  constexpr double error_over_width = 0.82;
  const double width = quantile(changes, 0.75) - quantile(changes, 0.25);
  return {mean_without(changes.size() / 4, changes),
          error_over_width * width / std::sqrt(static_cast<double>(changes.size())),
          summarise(old_times).median};
}

Standing stand_in_pairs(const std::vector<PairResult>& pairs, double tolerance) {
  const auto count = static_cast<double>(pairs.size());
  std::vector<double> changes;
  std::vector<double> old_times;
  double within = 0;
  for (const PairResult& pair : pairs) {
    changes.push_back(pair.change);
    old_times.push_back(pair.old_seconds);
    within += pair.error * pair.error / count;
  }
  std::sort(changes.begin(), changes.end());
  const double mean = mean_without(0, changes);
  double between = 0;
  for (const double change : changes) between += std::pow(change - mean, 2) / (count - 1);

  // Each look at the interval is another chance to be wrong. These chances add up to 5%.
  const double look = count - fewest_pairs + 1;
  const double chance = 0.05 / (look * (look + 1));
  // A few pairs may agree by luck more closely than their own turns allow.
  const double margin = student_bound(chance, static_cast<int>(pairs.size()) - 1) *
                        std::sqrt(std::max(between, within) / count);
  // A disturbed process widens the interval, but must not carry the estimate that then decides.
  const double estimate = mean_without(std::max<std::size_t>(1, pairs.size() / 5), changes);

  Standing standing{.kind = Standing::Kind::unchanged,
                    .baseline = summarise(old_times).median,
                    .change = std::expm1(std::clamp(estimate, mean - margin, mean + margin)),
                    .allowed = tolerance,
                    .low = std::expm1(mean - margin),
                    .high = std::expm1(mean + margin)};
  standing.uncertain = *standing.low <= tolerance && tolerance < *standing.high;
  if (std::abs(standing.change) > tolerance)
    standing.kind = standing.change > 0 ? Standing::Kind::slower : Standing::Kind::faster;
  return standing;
}

}  // namespace muster::stats
