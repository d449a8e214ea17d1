#pragma once

#include <filesystem>
#include <vector>

#include "core/model/report.hpp"
#include "reporters/data/table.hpp"

namespace muster {

/// Writes a finished report's files, and tells the console and CI of all that did not pass.
void publish(const Report& report, const std::filesystem::path& folder, bool strict_junit,
             const std::vector<Table>& tables = {});

}  // namespace muster
