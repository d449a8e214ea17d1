#include "harness/session/suites.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "core/model/error.hpp"
#include "harness/session/against.hpp"
#include "harness/session/axes.hpp"
#include "harness/session/launching.hpp"
#include "harness/session/old_suites.hpp"
#include "harness/session/rerun.hpp"
#include "harness/session/shaking.hpp"

namespace muster {
namespace {

void list_suite(Suite& suite) {
  const Options& options = suite.options;
  check_against(options);
  check_shaking(options);
  suite.settings.quarantine = quarantine_of(options);
  suite.cluster = cluster_for(options);
  suite.work.machine = find_machine(options, suite.cluster.get());
  suite.found = survey(options, suite.work.machine, suite.cluster.get());
  for (const Binary& binary : suite.found.binaries) {
    if (binary.fault) suite.gaps.push_back(*binary.fault);
  }
  const SelectedTests& selected = suite.found.selected;
  if (options.suite && !options.suite->is_narrowed && selected.tests.empty() &&
      suite.gaps.empty()) {
    suite.gaps.push_back({"(suite " + options.suite->name + ")",
                          options.suite->place + " selects no test", suite.found.binaries[0].name});
  }
  suite.gaps.insert(suite.gaps.end(), selected.uncovered.begin(), selected.uncovered.end());
  list_old_build(suite);
}

void plan_suite(Suite& suite, int jobs) {
  Work& work = suite.work;
  work.plan = plan_for(suite.options, suite.found, work.machine, jobs);
  work.selection = suite.found.selection;
  work.binaries = std::move(suite.found.binaries);
}

int jobs_of(const Options& options) {
  return options.settings.debugged_rank ? 1 : options.settings.jobs;
}

/// Those that have a single machine, and the same idea of it, share its GPUs out between them.
void spread_suites(std::vector<Suite>& suites, int jobs) {
  std::map<std::string, std::vector<Suite*>> by_topology;
  for (Suite& suite : suites) {
    if (suite.cluster && !suite.cluster->is_only_here()) continue;
    by_topology[suite.work.machine.topology_file].push_back(&suite);
  }
  for (const auto& [file, members] : by_topology) {
    std::vector<Plan*> plans;
    for (Suite* suite : members) plans.push_back(&suite->work.plan);
    if (plans.size() > 1) spread_together(plans, members.front()->work.machine, jobs);
  }
}

}  // namespace

void within(const Suite& suite, const std::function<void()>& step) {
  try {
    step();
  } catch (const UsageError& error) {
    if (!suite.options.suite) throw;
    throw UsageError(suite.options.suite->place + ": " + error.what());
  }
}

PlannedRun::PlannedRun(const Options& options, const std::vector<Options>& of_suites)
    : whole(options), manifest(basic_manifest(options)) {
  std::random_device random;
  if (!whole.seed) whole.seed = random() % 1000000;
  const int shuffle_seed = static_cast<int>(random() % 99999 + 1);
  for (const Options& given : of_suites) {
    Suite& suite = suites.emplace_back(Suite{.options = given, .settings = given.settings});
    if (!given.seed) suite.options.seed = whole.seed;
    if (given.googletest.random_seed == 0) suite.options.googletest.random_seed = shuffle_seed;
  }
}

void PlannedRun::plan() {
  const EarlierRuns earlier = whole.rerun_failed ? prepare_rerun(*this) : EarlierRuns();
  for (Suite& suite : suites) within(suite, [&] { list_suite(suite); });
  pair_old_suites(suites);
  override_axes(*this);
  if (whole.googletest.shard_count > 1) keep_shard(*this, earlier);
  if (whole.rerun_failed) keep_failures(earlier, *this);
  for (Suite& suite : suites) {
    // Among others, its cases are moved apart afterwards, together with theirs.
    within(suite, [&] { plan_suite(suite, suites.size() == 1 ? jobs_of(suite.options) : 1); });
  }
  spread_suites(suites, jobs_of(whole));
}

}  // namespace muster
