#pragma once

// What a run writes to its journal. The reports are made from these alone.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/model/report.hpp"
#include "harness/supervise/assignment.hpp"

namespace muster {
namespace record {

struct Opened {
  Manifest manifest;
  Policy policy;
  bool strict_junit = false;
  bool empty_shard = false;           ///< tests were selected, but all fell to other shards
  std::vector<std::string> expected;  ///< besides the planned cases and the ranks' reports
};

/// The plan's cases, and later any others. They are numbered in the order in which they appear.
struct Planned {
  std::vector<CaseInfo> cases;
};

struct Began {
  Attempt attempt;
};

using Noted = command::Noted;

struct Ended {
  Attempt attempt;
  std::vector<RankResult> ranks;
  std::string rerun;
  /// The case is a command whose JUnit files replace it, so the reports leave it out.
  bool superseded = false;
};

struct Closed {
  Seconds duration{};
  int signal = 0;                      ///< that interrupted the run
  std::string error;                   ///< why the machine was not fit
  std::optional<std::size_t> records;  ///< before this one, so that a lost line is noticed
};

}  // namespace record

using Record = std::variant<record::Opened, record::Planned, record::Began, record::Noted,
                            record::Ended, record::Closed>;

}  // namespace muster
