#pragma once

// The statistics of two builds that take turns. A change is the logarithm of new time over old.

#include <cstddef>
#include <vector>

#include "core/model/measurement.hpp"

namespace muster::stats {

/// What one pair of processes found for one measurement.
struct PairResult {
  double change = 0;
  double error = 0;  ///< its standard error, as far as this pair can know it
  double old_seconds = 0;
};

/// A median resists disturbances, and so misses a cost that falls on a minority of calls.
struct PairResults {
  PairResult median;
  PairResult mean;
};

/// A build's samples, by turn.
using Turns = std::vector<std::vector<double>>;

/// Each round has one turn of each build. There must be two rounds or more.
PairResults compare_turns(const Turns& old_turns, const Turns& new_turns);

/// Fewer say too little of the variance between pairs.
inline constexpr std::size_t fewest_pairs = 3;

/// Judges at least `fewest_pairs` by `tolerance`, a share such as 0.02. The standing is uncertain
/// while its interval holds the tolerance. The intervals after each further pair all hold the true
/// change at once, with 95% confidence, so the caller may stop at whichever it likes.
Standing stand_in_pairs(const std::vector<PairResult>& pairs, double tolerance);

/// The medians decide, unless the means are clearly slower: one disturbed sample can carry a
/// mean's estimate. While that alone is slower, the standing is uncertain.
Standing stand_by_median_and_mean(const std::vector<PairResults>& pairs, double tolerance);

/// The bound that Student's t exceeds, in either direction, with this probability.
double student_bound(double probability, int degrees);

}  // namespace muster::stats
