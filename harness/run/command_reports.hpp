#pragma once

// What `muster exec` makes of the JUnit files that a command's ranks write to {junit}.

#include <vector>

#include "core/model/report.hpp"

namespace muster {

struct ReportedCase {
  CaseInfo info;
  std::vector<RankResult> ranks;
};

struct CommandReports {
  std::vector<ReportedCase> cases;
  std::vector<RankResult> command;  ///< its own result, by rank
  /// The cases tell all: each rank left a report, and its exit status agrees with that report.
  bool agree = false;
};

/// `files` and `endings` are by rank.
CommandReports reconcile(std::vector<RankReport> files, std::vector<RankResult> endings);

}  // namespace muster
