#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/report.hpp"
#include "reporters/data/table.hpp"
#include "reporters/html/page.hpp"

namespace muster {

/// Everything that the reports are made from.
struct ReportInputs {
  const Report& report;
  bool strict_junit = false;
  std::vector<html::LogExcerpt> logs;
  std::vector<Table> tables;  ///< a profile's summary
};

struct ReportFile {
  const char* name;
  /// Empty if the run has nothing for this report. May be called on any thread.
  std::string (*render)(const ReportInputs&);
};

/// The reports of an output folder. Writing and clearing both go by this table.
std::span<const ReportFile> report_files();

// The functions below throw MachineError.

/// Writes a temporary file and renames it, so that a reader never sees half of the content. Creates
/// the folders above it.
void write_file(const std::filesystem::path& file, std::string_view content);

void write_reports(const ReportInputs& inputs, const std::filesystem::path& folder);

/// Writes ranks/rank-N.xml for each report, which must state its rank.
void write_rank_reports(const std::vector<RankReport>& reports, const std::filesystem::path& folder,
                        bool strict_junit);

}  // namespace muster
