#include "harness/trace/alignment.hpp"

#include <algorithm>
#include <cmath>

#include "core/text/phrases.hpp"

namespace muster::tracing {
namespace {

double seconds(Nanoseconds time) { return static_cast<double>(time) / 1e9; }

KernelId id_of(const Position& position) {
  return {position.kernel->name, position.kernel->grid, position.kernel->block};
}

Spread spread_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(values.size() - 1);
    return std::lerp(values[std::floor(place)], values[std::ceil(place)],
                     place - std::floor(place));
  };
  return {quantile(0.5), quantile(0.25), quantile(0.75)};
}

UnmatchedKernel per_iteration(const Position& position, std::size_t iterations) {
  UnmatchedKernel mean{id_of(position), position.label};
  for (const Operation* kernel : position.instances) {
    if (kernel == nullptr) continue;
    mean.calls += 1;
    mean.time += seconds(kernel->end - kernel->start);
  }
  mean.calls /= static_cast<double>(iterations);
  mean.time /= static_cast<double>(iterations);
  return mean;
}

Side side_of(const Typical& typical, const std::vector<std::size_t>& matched) {
  Side side{.iterations = typical.iterations};
  double matched_time = 0;
  for (std::size_t i = 0; i < typical.positions.size(); ++i) {
    const UnmatchedKernel mean = per_iteration(typical.positions[i], typical.iterations);
    if (std::binary_search(matched.begin(), matched.end(), i)) {
      matched_time += mean.time;
    } else {
      side.unmatched.push_back(mean);
    }
  }
  for (const Position& stray : typical.strays)
    side.unmatched.push_back(per_iteration(stray, typical.iterations));
  double whole = matched_time;
  for (const UnmatchedKernel& kernel : side.unmatched) whole += kernel.time;
  side.matched_share = whole > 0 ? matched_time / whole : 0;
  return side;
}

std::vector<KernelTimes> times_of(const Typical& typical, const std::vector<std::size_t>& matched) {
  std::vector<Nanoseconds> origins(typical.iterations, INT64_MAX);
  for (const std::size_t place : matched) {
    for (std::size_t i = 0; i < origins.size(); ++i) {
      if (const Operation* kernel = typical.positions[place].instances[i])
        origins[i] = std::min(origins[i], kernel->start);
    }
  }
  std::vector<KernelTimes> times;
  for (const std::size_t place : matched) {
    std::vector<double> durations;
    std::vector<double> ends;
    for (std::size_t i = 0; i < origins.size(); ++i) {
      const Operation* kernel = typical.positions[place].instances[i];
      if (kernel == nullptr) continue;
      durations.push_back(seconds(kernel->end - kernel->start));
      ends.push_back(seconds(kernel->end - origins[i]));
    }
    times.push_back({typical.positions[place].label, spread_of(durations), spread_of(ends)});
  }
  return times;
}

void judge(Alignment& alignment) {
  const auto count = static_cast<double>(alignment.kernels.size());
  double reference = 0, target = 0, apart = 0, ends_apart = 0, last_end = 0;
  for (const MatchedKernel& one : alignment.kernels) {
    reference += one.reference.duration.median;
    target += one.target.duration.median;
    apart += std::abs(one.target.duration.median - one.reference.duration.median);
    ends_apart += std::abs(one.target.end.median - one.reference.end.median);
    last_end = std::max(last_end, one.reference.end.median);
  }
  constexpr double tick = 1e-9;
  alignment.error = apart / std::max(reference, tick);
  alignment.bias = (target - reference) / std::max(reference, tick);
  alignment.end_error = ends_apart / std::max(count * last_end, tick);
  double xx = 0, yy = 0, xy = 0;
  for (const MatchedKernel& one : alignment.kernels) {
    const double x = one.reference.duration.median - reference / count;
    const double y = one.target.duration.median - target / count;
    xx += x * x;
    yy += y * y;
    xy += x * y;
  }
  if (std::min(xx, yy) > tick * tick / 100)
    alignment.correlation = std::clamp(xy / std::sqrt(xx * yy), -1.0, 1.0);
}

}  // namespace

std::string Alignment::fault(const Limits& limits) const {
  if (kernels.empty()) return "no kernel matches";
  constexpr double rounding = 1e-9;
  for (const Side* side : {&reference, &target}) {
    if (side->matched_share >= limits.least_match - rounding) continue;
    return "only " + percent_text(side->matched_share) + " of the " +
           (side == &target ? "target" : "reference") + "'s kernel time matches, below " +
           percent_text(limits.least_match);
  }
  if (error <= limits.tolerance + rounding) return "";
  return "the error is " + percent_text(error) + ", above " + percent_text(limits.tolerance);
}

Alignment align(const Typical& reference, const Typical& target) {
  std::vector<std::size_t> ours;
  std::vector<std::size_t> theirs;
  for (const auto& [own, other] : match_positions(reference.positions, target.positions)) {
    ours.push_back(own);
    theirs.push_back(other);
  }
  Alignment alignment{side_of(reference, ours), side_of(target, theirs)};
  const auto our_times = times_of(reference, ours);
  const auto their_times = times_of(target, theirs);
  for (std::size_t i = 0; i < ours.size(); ++i)
    alignment.kernels.push_back(
        {id_of(reference.positions[ours[i]]), our_times[i], their_times[i]});
  judge(alignment);
  return alignment;
}

}  // namespace muster::tracing
