#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/model/checklist.hpp"
#include "core/model/listing.hpp"
#include "core/model/machine.hpp"
#include "core/model/report.hpp"
#include "harness/plan/placement.hpp"

namespace muster {

struct Binary {
  std::string path;  ///< as the user gave it
  std::string name;  ///< its file name, or its path where two share one
  Listing listing;
  std::optional<Gap> fault;            ///< it died or hung while it was listed, and so has no tests
  std::vector<std::string> own_words;  ///< that follow the path, before any arguments
};

/// Which tests to run.
struct Selection {
  std::optional<std::string> filter;  ///< each binary's own if none is given
  std::string within = "*";           ///< a second filter, that of a ctest entry
  /// Under ctest: the suites or tests that have entries.
  std::optional<std::unordered_set<std::string>> entries;
  bool also_disabled = false;
  std::vector<std::string> labels;
  std::vector<std::string> excluded_labels;
  std::vector<Need> needs;  ///< for every test
  bool is_part = false;     ///< of a larger whole: a shard, or an earlier run's failures

  bool no_entry_covers(const std::string& test) const;
};

struct SelectedTest {
  std::size_t binary = 0;
  ListedTest test;
  Needs needs;
  bool disabled = false;
  /// With --rerun-failed: the earlier case, whose world size, repeat and seed it takes.
  std::optional<CaseInfo> earlier;
  bool is_recheck = false;  ///< as in PlannedCase
};

struct SelectedTests {
  std::vector<SelectedTest> tests;
  std::vector<Gap> uncovered;  ///< tests that no ctest entry runs
};

/// Throws UsageError for a mistake in a binary's needs, or for two selected tests of one name.
SelectedTests select_tests(const std::vector<Binary>& binaries, const Selection& selection);

struct PlannedCase {
  CaseInfo info;
  std::size_t binary = 0;
  Needs needs;
  Placement placement;
  bool disabled = false;
  bool is_old_only = false;  ///< with --against: it runs only to tell whether it measures
  /// With --rerun-failed: it has passed, and runs only for the tear-down and exit that did not
  /// follow then. That happens once nothing else fails, and it gets an entry only if it goes wrong.
  bool is_recheck = false;
};

std::vector<Gpu> gpus_of(const PlannedCase& one, const Machine& machine);

/// One repeat of the selected tests.
struct Plan {
  int ranks = 0;  ///< the default and largest world size
  std::vector<PlannedCase> cases;
  /// Cases that one set of processes runs: equal in binary, placement and environment.
  std::vector<std::vector<std::size_t>> groups;
};

/// The world size where --ranks gives none.
int default_ranks(const Machine& machine);

/// Throws UsageError for more ranks than GPUs, unless they may be shared. `jobs` is how many
/// groups may run side by side.
Plan make_plan(const std::vector<Binary>& binaries, const std::vector<SelectedTest>& tests,
               const Machine& machine, std::optional<int> ranks, bool share_gpus, int jobs = 1);

/// Moves the cases of several plans for one machine apart, as `make_plan` does those of one.
void spread_together(const std::vector<Plan*>& plans, const Machine& machine, int jobs);

}  // namespace muster
