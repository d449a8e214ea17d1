#pragma once

#include <map>
#include <string>
#include <vector>

#include "reporters/text/measurement_list.hpp"

namespace muster {

/// What one test measured under one name, along an axis or by size. The instances of a
/// parameterised test count as one test.
struct Series {
  std::string name;  ///< printable
  /// Several, where instances or runs made the same measurement at the same place.
  std::map<double, std::vector<const MeasurementRecord*>> points;

  /// If not, something else tells its points apart, and a line between them would mean nothing.
  bool is_curve() const;
};

/// Series to be shown together: a test's along one of its axes, or a suite's by size.
struct Sweep {
  std::string title;  ///< printable, as "AllReduceSpeed (4 ranks)"
  std::string axis;   ///< empty if it goes by `bytes`
  std::vector<Series> series;

  std::string place_text(double place) const;
};

/// A test with several axes of numbers goes along the one with the most values.
std::vector<Sweep> sweeps_of(const std::vector<Measured>& all);

}  // namespace muster
