#pragma once

#include <string>
#include <string_view>

#include "core/model/report.hpp"

namespace muster {

inline constexpr int csv_format = 1;

/// The text of measurements.csv, as RFC 4180 has it; empty if there are no measurements.
std::string measurements_csv(const Report& report);

/// Any bytes as a cell that stays text in a spreadsheet.
std::string csv_text(std::string_view bytes);

}  // namespace muster
