#pragma once

#include <string>

#include "core/model/report.hpp"

namespace muster {

/// The sections of summary.md on measurements; empty if there are none.
std::string measurements_markdown(const Report& report);

}  // namespace muster
