#pragma once

#include <string>

#include "core/model/report.hpp"

namespace muster {

inline constexpr int json_format = 1;

/// The text of result.json.
std::string result_json(const Report& report);

}  // namespace muster
