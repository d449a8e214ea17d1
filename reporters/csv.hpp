#pragma once

#include <string>

#include "core/model/report.hpp"

namespace muster {

inline constexpr int csv_format = 1;

/// The text of measurements.csv, as RFC 4180 has it; empty if there are no measurements.
std::string measurements_csv(const Report& report);

}  // namespace muster
