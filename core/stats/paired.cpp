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

double mean_of(const std::vector<double>& values) { return mean_without(0, values); }

double median_of(const std::vector<double>& values) { return summarise(values).median; }

std::vector<double> each_turns(double (&figure)(const std::vector<double>&), const Turns& turns) {
  std::vector<double> figures(turns.size());
  std::transform(turns.begin(), turns.end(), figures.begin(), figure);
  return figures;
}

PairResult compare_medians(const std::vector<double>& old_times,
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

PairResult compare_means(const std::vector<double>& old_times,
                         const std::vector<double>& new_times) {
  const double old_mean = mean_of(old_times);
  const double new_mean = mean_of(new_times);
  double squares = 0;
  for (std::size_t round = 0; round < old_times.size(); ++round)
    squares += std::pow(new_times[round] / new_mean - old_times[round] / old_mean, 2);
  const auto rounds = static_cast<double>(old_times.size());
  return {std::log(new_mean / old_mean), std::sqrt(squares / (rounds - 1) / rounds), old_mean};
}

struct Average {
  double change = 0;
  double error = 0;
};

Average average_of(const std::vector<PairResult>& pairs) {
  const auto count = static_cast<double>(pairs.size());
  double mean = 0;
  double within = 0;
  for (const PairResult& pair : pairs) {
    mean += pair.change / count;
    within += pair.error * pair.error / count;
  }
  double between = 0;
  for (const PairResult& pair : pairs) between += std::pow(pair.change - mean, 2) / (count - 1);
  // A few pairs may agree by luck more closely than their own turns allow.
  return {mean, std::sqrt(std::max(between, within) / count)};
}

/// Disturbances fall on either build, so they seldom make every pair slower, and by this much.
bool is_consistently_slower(const std::vector<PairResult>& pairs, double tolerance) {
  constexpr double errors = 2.5;
  const double allowed = std::log1p(tolerance);
  const Average average = average_of(pairs);
  return average.change - errors * average.error > allowed &&
         std::all_of(pairs.begin(), pairs.end(),
                     [&](const PairResult& pair) { return pair.change > allowed; });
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

PairResults compare_turns(const Turns& old_turns, const Turns& new_turns) {
  return {compare_medians(each_turns(median_of, old_turns), each_turns(median_of, new_turns)),
          compare_means(each_turns(mean_of, old_turns), each_turns(mean_of, new_turns))};
}

Standing stand_in_pairs(const std::vector<PairResult>& pairs, double tolerance) {
  const auto count = static_cast<double>(pairs.size());
  std::vector<double> changes;
  std::vector<double> old_times;
  for (const PairResult& pair : pairs) {
    changes.push_back(pair.change);
    old_times.push_back(pair.old_seconds);
  }
  std::sort(changes.begin(), changes.end());
  const auto [mean, error] = average_of(pairs);

  // Each look at the interval is another chance to be wrong. These chances add up to 5%.
  const double look = count - fewest_pairs + 1;
  const double chance = 0.05 / (look * (look + 1));
  const double margin = student_bound(chance, static_cast<int>(pairs.size()) - 1) * error;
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

Standing stand_by_median_and_mean(const std::vector<PairResults>& pairs, double tolerance) {
  std::vector<PairResult> medians;
  std::vector<PairResult> means;
  for (const PairResults& pair : pairs) {
    medians.push_back(pair.median);
    means.push_back(pair.mean);
  }
  Standing median = stand_in_pairs(medians, tolerance);
  Standing mean = stand_in_pairs(means, tolerance);
  if (median.kind == Standing::Kind::slower || mean.kind != Standing::Kind::slower) return median;
  mean.of_mean = true;
  if (!mean.uncertain || is_consistently_slower(means, tolerance)) return mean;
  median.uncertain = true;
  median.doubtful_mean = mean.change;
  return median;
}

}  // namespace muster::stats
