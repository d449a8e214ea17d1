#pragma once

// One attempt's result, from all the evidence: what the ranks did, what the speed gate found, and
// the JUnit files that a command's ranks wrote to {junit}.

#include <optional>
#include <string>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

struct SpeedFault {
  std::string cause;
  std::optional<int> rank;  ///< the straggler; without one, all ranks are to blame
};

struct SpeedFindings {
  std::vector<MeasurementRecord> measurements;  ///< pooled over processes, with their standings
  std::vector<SpeedFault> faults;
};

struct ReportedCase {
  CaseInfo info;
  std::vector<RankResult> ranks;
};

struct AttemptResult {
  std::vector<RankResult> ranks;
  Outcome outcome = Outcome::not_run;  ///< `failed` too if only a reported case went wrong
  std::vector<ReportedCase> reported;  ///< in the files
  /// The reported cases tell all: each rank left a file, and its exit status agrees with that file.
  bool superseded = false;
  bool allow_partial_skips = false;  ///< as it was judged
};

/// `ranks` come from the supervisor. `files` are by rank, and empty unless {junit} was given.
AttemptResult judge_attempt(std::vector<RankResult> ranks, SpeedFindings speed,
                            std::vector<RankReport> files, bool allow_partial_skips);

}  // namespace muster
