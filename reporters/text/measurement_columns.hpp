#pragma once

// The table of measurements, which report.html and summary.md share.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reporters/text/measurement_list.hpp"

namespace muster {

struct MeasurementCell {
  std::string text;             ///< a printable line; empty if the figure is unknown
  std::optional<double> value;  ///< to sort by
};

struct MeasurementColumn {
  enum class Kind : std::uint8_t { name, word, figure };
  std::string title;
  Kind kind = Kind::figure;
  std::function<MeasurementCell(const Measured&)> cell;
  bool is_detail = false;  ///< a summary does without it
};

/// Only those in which some of these measurements have something to say.
std::vector<MeasurementColumn> columns_for(const std::vector<Measured>& all);

}  // namespace muster
