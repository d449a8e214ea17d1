#pragma once

#include <nlohmann/json.hpp>

#include "core/model/report.hpp"

namespace muster::html {

/// What measurements.js draws: the table, ratios, sweeps, rooflines and history.
nlohmann::ordered_json measurement_data(const Report& report);

}  // namespace muster::html
