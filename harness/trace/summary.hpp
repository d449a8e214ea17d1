#pragma once

#include <string>
#include <vector>

#include "harness/trace/load.hpp"
#include "reporters/data/table.hpp"

namespace muster::tracing {

using Operations = std::vector<const Operation*>;

/// How some operations fill the time from the first one's start to the last one's end.
struct Activity {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  double total = 0;      ///< the sum of their times, in nanoseconds
  Nanoseconds busy = 0;  ///< at least one was running

  /// What running side by side has saved.
  double overlap() const { return total - static_cast<double>(busy); }
  Nanoseconds idle() const { return end - start - busy; }
};

Activity activity_of(Operations operations);

/// For each range, what was queued in it or in one that it holds.
std::vector<Operations> operations_by_range(const Timeline& timeline);

/// A range's name without the counters that PyTorch appends, which make each one unique.
std::string plain_name(const Range& range);

/// Each range's plain name after those around it, as "iteration / layer 5".
std::vector<Name> range_paths(const Timeline& timeline);

/// "ranks", "kernels" across ranks, "ranges", and the kernels of each rank and range in "details".
std::vector<Table> summary_tables(const Timelines& timelines);

}  // namespace muster::tracing
