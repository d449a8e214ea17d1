#pragma once

#include <vector>

#include "core/model/measurement.hpp"

namespace muster::stats {

/// Compares two sets of medians, one from each fresh process. What is allowed is the largest of:
/// `tolerance` (a share, as 0.05); three standard errors of the change, from the spread between
/// processes; and a little over the baseline's own furthest process, since that spread is often two
/// modes rather than a bell. Outliers in the baseline are left out first.
Standing stand(const std::vector<double>& stored, const std::vector<double>& now, double tolerance);

}  // namespace muster::stats
