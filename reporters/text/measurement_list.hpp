#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"

// A report's measurements, arranged for tables and plots. All results point into the report.

namespace muster {

struct Measured {
  const CaseResult* test = nullptr;
  const MeasurementRecord* record = nullptr;
};

/// In the order of the run.
std::vector<Measured> measurements_of(const Report& report);

/// Those with a baseline: the slower, the faster, then the unchanged; the largest change first.
std::vector<Measured> against_baseline(const std::vector<Measured>& all);

/// The axes of their points, in the order in which they first come.
std::vector<std::string> axis_names(const std::vector<Measured>& all);

/// Empty if it is not on that axis.
std::string value_on(const std::string& axis, const MeasurementRecord& record);

bool any_shared(const std::vector<Measured>& all);

/// A sentence for each test whose baseline has points that it did not sweep.
std::vector<std::string> points_left_out(const Report& report);

/// Names tests as "Gemm.Speed (4 ranks)". Adds the binary, the GPU and the commit where these
/// measurements differ in them.
class TestTitles {
 public:
  explicit TestTitles(const std::vector<Measured>& all);

  /// Printable. `subject` is the test's name, or its suite's.
  std::string of(const std::string& subject, const Measured& entry) const;

  bool binaries_differ = false;
  bool gpus_differ = false;
  bool commits_differ = false;
};

}  // namespace muster
