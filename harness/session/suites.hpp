#pragma once

// From options to plans, for all the suites of a run. A run without muster.toml has one.

#include <functional>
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
  std::vector<Gap> gaps;       ///< that are known before it runs
  std::set<CaseId> must_pass;  ///< failures that are rerun, which a skip would not clear
};

struct PlannedRun {
  PlannedRun(const Options& options, const std::vector<Options>& of_suites);

  Options whole;  ///< with the run's seeds settled
  std::vector<Suite> suites;
  Manifest manifest;
  bool any_in_other_shards = false;

  /// Lists, selects and places the tests of all suites. Throws UsageError and MachineError.
  void plan();
  /// Adds to the manifest what the plans and settings tell.
  void complete_manifest();
};

/// Does something for a suite, and names the suite in any UsageError.
void within(const Suite& suite, const std::function<void()>& step);

/// Keeps the tests of this run's shard, and notes the shard in the manifest. Throws UsageError.
void keep_shard(PlannedRun& run);

/// Finds the run whose failures are to be rerun, and gives the suites its ranks. Throws UsageError.
EarlierRun prepare_rerun(PlannedRun& run);

/// Keeps the tests that did not pass there, and any that could have caused a failure outside them.
void keep_failures(const EarlierRun& earlier, PlannedRun& run);

}  // namespace muster
