#pragma once

#include <string>
#include <string_view>

#include "harness/gate/baseline.hpp"

namespace muster {

/// Format 1 had neither `binary` nor `processor`, and is read too.
inline constexpr int baseline_format = 2;

/// Sorted, with a line for each measurement, so that a change is a small diff.
std::string baseline_json(const Baseline& baseline);

/// Both throw UsageError, naming the file.
Baseline parse_baseline(std::string_view bytes, const std::string& origin);
Baseline read_baseline(const std::string& path);

}  // namespace muster
