#include "harness/cli/conduct.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "harness/cli/baselines.hpp"
#include "harness/cli/collection.hpp"
#include "harness/cli/launching.hpp"
#include "harness/cli/run_settings.hpp"
#include "harness/run/local_site.hpp"
#include "harness/run/output_folder.hpp"
#include "harness/run/runner.hpp"
#include "reporters/files.hpp"

namespace muster {
namespace {

bool writes_junit(const Work& work, const Settings& settings) {
  if (work.binaries.front().listing.kind != ProgramKind::command) return false;
  std::vector<std::string> words = settings.arguments;
  words.insert(words.end(), settings.wrapper.begin(), settings.wrapper.end());
  for (const auto& [name, value] : settings.variables) words.push_back(value);
  for (const Need& need : work.selection.needs) words.push_back(need.value);
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return word.find("{junit}") != std::string::npos;
  });
}

Manifest manifest_of(const Options& options, const Work& work, const Settings& settings) {
  Manifest manifest = basic_manifest(options);
  manifest.ranks = work.plan.ranks;
  manifest.shared_gpus =
      std::any_of(work.plan.cases.begin(), work.plan.cases.end(), [](const PlannedCase& one) {
        return !one.placement.gpus.empty() &&
               static_cast<int>(one.placement.gpus.size()) < one.placement.world_size;
      });
  if (options.launcher.chosen()) manifest.launcher = *options.launcher.name;
  manifest.seed = settings.seed;
  manifest.shuffle_seed = settings.shuffle_seed;
  if (work.plan.ranks > 0) manifest.machine = work.machine;
  for (const Binary& binary : work.binaries) {
    for (const auto& version : binary.listing.versions) {
      if (std::count(manifest.versions.begin(), manifest.versions.end(), version) == 0)
        manifest.versions.push_back(version);
    }
  }
  return manifest;
}

void set_up(Console& console, const Options& options) {
  if (options.googletest.colour) console.force_colour(*options.googletest.colour);
  if (options.settings.debugged_rank) console.disable_progress();
  console.set_brief(options.googletest.brief);
}

}  // namespace

int conduct(const Options& options, Survey found, Time began, Escort* escort) {
  // An unfit machine is a verdict, and must replace any earlier run's. Bad usage touches nothing.
  record::Closed closed;
  Work work{.selection = found.selection};
  Settings settings = options.settings;
  std::unique_ptr<Cluster> cluster;
  try {
    cluster = cluster_for(options);
    work.machine = find_machine(options, cluster.get());
    survey_in_world(options, work.machine, cluster.get(), found);
    work.plan = plan_for(options, found, work.machine);
    work.binaries = std::move(found.binaries);
    settings = run_settings(options, work, !cluster || cluster->is_only_here());
    refuse_lone_mpi_ranks(options, work, cluster.get());
    work.writes_junit = writes_junit(work, settings);
    settings.gate = gate_settings(options, work);
    if (escort != nullptr) escort->adjust(work, settings);
  } catch (const MachineError& error) {
    closed.error = error.what();
  }

  const OutputFolder folder(options.output, options.output_root);
  folder.clear_earlier_run();
  const auto junit_copy = options.googletest.junit_path(options.operands.front());
  if (std::error_code ignored;
      junit_copy && std::filesystem::is_regular_file(*junit_copy, ignored)) {
    std::filesystem::resize_file(*junit_copy, 0, ignored);
  }
  if (const auto file = variable("GTEST_SHARD_STATUS_FILE")) write_file(*file, "");

  Console console(STDOUT_FILENO);
  set_up(console, options);
  Results results(folder.path(), junit_copy, console);
  try {
    const bool empty_shard = found.selected.tests.empty() && found.selected.any_in_other_shards;
    results.add(record::Opened{manifest_of(options, work, settings), settings.policy,
                               options.strict_junit, empty_shard});
    if (closed.error.empty()) {
      console.begin(results.ledger().opened().manifest,
                    work.plan.cases.size() * std::abs(settings.repeat));
      if (cluster) cluster->use_folder(folder.path());
      const Collection collection(settings);
      const bool sees_ranks_files = !cluster || cluster->is_only_here();
      const auto run = [&] {
        const std::unique_ptr<Site> site =
            cluster ? std::unique_ptr<Site>(std::move(cluster)) : std::make_unique<LocalSite>();
        return run_plan(work, settings, *site, folder.path(), results, console);
      };
      closed.signal =
          escort != nullptr ? escort->accompany(folder.path(), results.ledger(), run) : run();
      if (closed.signal == 0 && sees_ranks_files) collection.require_a_recording(results.ledger());
      if (closed.signal == 0) save_baseline_if_asked(options, results.ledger(), console);
    }
  } catch (const std::exception& error) {  // whatever it is, the results so far are reported
    closed.error = error.what();
  }
  closed.duration = std::chrono::steady_clock::now() - began;
  return results.close(std::move(closed));
}

}  // namespace muster
