#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// Writes by temporary file and rename, so that a reader never sees half of it, and creates the
/// folders above it. Throws MachineError.
void write_file(const std::filesystem::path& file, std::string_view content);

/// Writes junit.xml, summary.md, report.html, measurements.csv if there are any and, last,
/// result.json. The page takes in the ranks' logs that the folder holds by then, and a
/// profile's page and summary take in its tables.
void write_reports(const Report& report, const std::filesystem::path& folder, bool strict_junit);

/// Writes ranks/rank-N.xml. The report must state its rank.
void write_rank_report(const RankReport& report, const std::filesystem::path& folder,
                       bool strict_junit);
void write_rank_reports(const std::vector<RankReport>& reports, const std::filesystem::path& folder,
                        bool strict_junit);

}  // namespace muster
