#pragma once

// How well a target's kernels agree with a reference's. Times are in seconds; shares are of 1.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/trace/iterations.hpp"

namespace muster::tracing {

/// Over the iterations.
struct Spread {
  double median = 0;
  double low = 0;  ///< the quartiles
  double high = 0;
};

struct KernelTimes {
  Name range;
  Spread duration;
  Spread end;  ///< after the first start of a matched kernel in its iteration
};

struct KernelId {
  Name name;
  std::array<int, 3> grid{};
  std::array<int, 3> block{};
};

struct MatchedKernel {
  KernelId id;
  KernelTimes reference;
  KernelTimes target;
  double calls = 1;  ///< in an iteration, on average
};

struct UnmatchedKernel {
  KernelId id;
  Name range;
  double calls = 0;  ///< in an iteration, on average
  double time = 0;
};

struct Side {
  std::string name;
  std::size_t iterations = 0;
  std::vector<UnmatchedKernel> unmatched;
  double matched_share = 0;  ///< of its kernels' time
  std::vector<std::string> notes;
};

struct Limits {
  double tolerance = 0.1;
  double least_match = 0.8;
};

struct Alignment {
  Side reference;
  Side target;
  std::vector<MatchedKernel> kernels;
  /// The sum of the differences of the median durations, over the reference's sum of them. Each
  /// counts as often as it is called.
  double error = 0;
  double bias = 0;       ///< the same with their signs: positive if the target is slower
  double end_error = 0;  ///< the mean difference of the end times, over the reference's last
  /// Pearson's, of the median durations. None where one side's are all equal.
  std::optional<double> correlation;

  /// Why it fails; empty if it does not.
  std::string fault(const Limits& limits) const;
};

Alignment align(const Typical& reference, const Typical& target);

bool all_agree(const std::vector<Alignment>& alignments, const Limits& limits);

inline constexpr int alignment_format = 1;

std::string alignment_json(const std::vector<Alignment>& alignments, const Limits& limits);
std::string alignment_page(const std::vector<Alignment>& alignments, const Limits& limits);
std::string alignment_text(const std::vector<Alignment>& alignments, const Limits& limits);

}  // namespace muster::tracing
