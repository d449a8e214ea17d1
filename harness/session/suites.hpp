#pragma once

// From options to plans, for all the suites of a run. A run without muster.toml has one.

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "harness/cluster/cluster.hpp"
#include "harness/results/earlier_run.hpp"
#include "harness/session/preparation.hpp"

namespace muster {

struct Suite {
  Options options;
  std::unique_ptr<Cluster> cluster;  ///< null if the runner starts its ranks
  Survey found;
  Work work;
  Settings settings;
  std::vector<Gap> gaps;                     ///< that are known before it runs
  std::vector<OpenFailure> must_pass;        ///< those that are rerun here
  std::vector<PlannedCase> old_only;         ///< with --against, until the plan takes them
  std::set<std::string> lost_in_quarantine;  ///< tests that only the old build runs
  bool is_entry_of_old_tests = false;        ///< so the new build may have none of them
};

struct PlannedRun {
  PlannedRun(const Options& options, const std::vector<Options>& of_suites);

  Options whole;  ///< with the run's seeds settled
  std::vector<Suite> suites;
  Manifest manifest;
  bool any_in_other_shards = false;
  std::vector<CaseInfo> failures_left_out;  ///< of a rerun, which the next one must still find
  // As in record::Opened:
  std::vector<ShakenBinary> shaken;
  std::vector<OpenFailure> open_failures;
  bool has_shaken_before = false;
  std::vector<CaseInfo> unchecked;
  std::vector<CaseId> rechecked;

  /// Lists, selects and places the tests of all suites. Throws UsageError and MachineError.
  void plan();
  /// Adds to the manifest what the plans and settings tell.
  void complete_manifest();
};

/// Does something for a suite, and names the suite in any UsageError.
void within(const Suite& suite, const std::function<void()>& step);

using EarlierRuns = std::map<std::string, std::shared_ptr<const EarlierRun>>;  ///< by binary

/// Keeps the tests of this run's shard, and notes the shard in the manifest. Throws UsageError.
void keep_shard(PlannedRun& run, const EarlierRuns& earlier);

}  // namespace muster
