#pragma once

#include <string>

#include "core/model/report.hpp"

namespace muster {

/// The text of summary.md. It stays under the 1 MiB that GitHub allows a step's summary.
std::string summary_markdown(const Report& report);

/// One line: the verdict, the suites and the totals.
std::string headline_markdown(const Report& report);

}  // namespace muster
