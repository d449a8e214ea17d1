#pragma once

// The statistics of two builds that take turns. A change is the logarithm of new time over old.

#include <cstddef>
#include <vector>

#include "core/model/measurement.hpp"

namespace muster::stats {

/// What one pair of processes found for one measurement.
struct PairResult {
  double change = 0;
  double error = 0;        ///< its standard error, as far as this pair can know it
  double old_seconds = 0;  ///< the old build's median
};

/// From the times of each round's two turns. There must be two rounds or more.
PairResult compare_turns(const std::vector<double>& old_times,
                         const std::vector<double>& new_times);

/// Fewer say too little of the variance between pairs.
inline constexpr std::size_t fewest_pairs = 3;

/// Judges at least `fewest_pairs` by `tolerance`, a share such as 0.02. The standing is uncertain
/// while its interval holds the tolerance. The intervals after each further pair all hold the true
/// change at once, with 95% confidence, so the caller may stop at whichever it likes.
Standing stand_in_pairs(const std::vector<PairResult>& pairs, double tolerance);

/// The bound that Student's t exceeds, in either direction, with this probability.
double student_bound(double probability, int degrees);

}  // namespace muster::stats
