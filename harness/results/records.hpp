#pragma once

// What a run writes to its journal. The reports are made from these alone.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/model/report.hpp"
#include "harness/shake/settings.hpp"
#include "harness/supervise/assignment.hpp"

namespace muster {

/// The filters, labels and arguments that select a run's tests, each as one word.
using Narrowing = std::set<std::string>;

/// A test that may have had a part in a failure.
struct Suspect : CaseInfo {
  std::set<std::string> variations;  ///< that it must have again, since that part may need them
};

/// A failure that only a pass clears, or a fault outside the tests that its suspects must.
struct OpenFailure {
  CaseInfo info;
  std::set<std::string> variations;  ///< that have failed it, and that the pass must have had
  std::vector<Suspect> suspects;     ///< tests that must all run in that run
  /// None may be beyond the budget then, since an edit can give the late stream another number.
  bool needs_all_streams = false;
  std::optional<Narrowing> selection;  ///< of a run whose tests this fault has kept unknown
};

struct ShakenBinary {
  std::string binary;
  shake::Settings settings;
};

namespace record {

struct Opened {
  Manifest manifest;
  Policy policy;
  bool strict_junit = false;
  bool empty_shard = false;           ///< tests were selected, but all fell to other shards
  std::vector<std::string> expected;  ///< besides the planned cases and the ranks' reports
  std::vector<Policy> binary_policies;
  // For --rerun-failed. They also cover the binaries of earlier runs whose failures it carries.
  std::vector<ShakenBinary> shaken;
  std::vector<OpenFailure> open_failures;  ///< of those runs
  bool has_shaken_before = false;          ///< a variation changed something in one of them
  std::vector<CaseInfo> unchecked;         ///< tests of theirs that no tear-down has followed yet
  std::vector<CaseId> rechecked;           ///< those of them that this run checks, if it is green
  Narrowing selection;
};

/// The plan's cases, and later any others. They are numbered in the order in which they appear.
struct Planned {
  std::vector<CaseInfo> cases;
};

struct Began {
  Attempt attempt;
  int group = 0;  ///< attempts in the same processes have the same number
};

using Noted = command::Noted;

struct Ended {
  Attempt attempt;
  std::vector<RankResult> ranks;
  std::string rerun;
  /// The case is a command whose JUnit files replace it, so the reports leave it out.
  bool superseded = false;
};

/// Under --stress, further repeats of a case have passed.
struct Repeated {
  std::size_t case_index = 0;
  std::uint32_t passes = 0;
};

/// The tear-downs and the exit have followed whatever passed in this group.
struct Checked {
  int group = 0;
};

struct Closed {
  Seconds duration{};
  int signal = 0;                      ///< that interrupted the run
  std::string error;                   ///< why the machine was not fit
  std::optional<std::size_t> records;  ///< before this one, so that a lost line is noticed
};

}  // namespace record

using Record = std::variant<record::Opened, record::Planned, record::Began, record::Noted,
                            record::Ended, record::Repeated, record::Checked, record::Closed>;

}  // namespace muster
