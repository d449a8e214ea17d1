#pragma once

// Which variations a test has, from what it did in an earlier run.

#include <chrono>
#include <string>
#include <vector>

#include "harness/shake/settings.hpp"

namespace muster::shake {

using Reports = std::vector<Report>;  ///< by rank
using Duration = std::chrono::duration<double>;

/// Adds the report of a further process of one rank.
void merge_into(Report& sum, Report more);

bool has_used_a_gpu(const Reports& reports);

int count_of_streams(const Reports& reports);

/// The largest such count on these ranks.
int most_of(const Reports& reports, std::int32_t Report::*count, const Range& ranks = {});

/// Those of `memory` and bounds, which need no knowledge of the test's streams.
std::vector<Variation> memory_variations(const Settings& settings, const Reports& reports);

/// That of `blocks`, if the test has a launch for it.
std::vector<Variation> block_variations(const Settings& settings, const Reports& reports,
                                        Duration took);

/// Each stream and each rank in turn. Each variation's delays add up to about the test's own time.
std::vector<Variation> delay_variations(const Settings& settings, const Reports& reports,
                                        Duration took);

/// Up to `count` more, each of which leaves a stream alone until one of its later operations. That
/// lets another stream's work fall between two of them.
std::vector<Variation> later_delay_variations(const Settings& settings, const Reports& reports,
                                              Duration took, int count);

/// With ten times the delay.
Variation lengthened(Variation variation);

/// In order, until one fails.
std::vector<Variation> tries_of_replay(const Variation& replay, Duration took);

/// The most that the variation can add to the test's time.
Duration added_time(const Variation& variation, const Reports& reports);

/// As "stream 2".
std::string name_of(const Variation& variation);

}  // namespace muster::shake
