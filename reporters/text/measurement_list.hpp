#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/report.hpp"

// A report's measurements, arranged for tables and plots. All results point into the report.

namespace muster {

struct Measured {
  const CaseResult* test = nullptr;
  const MeasurementRecord* record = nullptr;
};

/// The measurements that one suite made under one name, at two sizes or more.
struct Series {
  std::string name;  ///< printable
  /// Several, where tests made the same measurement at the same size.
  std::map<double, std::vector<const MeasurementRecord*>> by_bytes;
};

/// The series of one suite at one world size.
struct Sweep {
  std::string title;  ///< printable, as "AllReduceSpeed (4 ranks)"
  std::vector<Series> series;
};

/// In the order of the run.
std::vector<Measured> measurements_of(const Report& report);

/// Those with a baseline: the slower, the faster, then the unchanged; the largest change first.
std::vector<Measured> against_baseline(const std::vector<Measured>& all);

std::vector<Sweep> sweeps_of(const std::vector<Measured>& all);

bool any_shared(const std::vector<Measured>& all);

}  // namespace muster
