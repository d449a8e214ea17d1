#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"
#include "reporters/data/table.hpp"

namespace muster {

/// The text of summary.md. It stays under the 1 MiB that GitHub allows a step's summary.
std::string summary_markdown(const Report& report, const std::vector<Table>& tables = {});

/// One line: the verdict, the suites and the totals.
std::string headline_markdown(const Report& report);

}  // namespace muster
