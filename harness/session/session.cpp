#include "harness/session/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/run/local_backend.hpp"
#include "harness/run/runner.hpp"
#include "harness/session/baselines.hpp"
#include "harness/session/collection.hpp"
#include "harness/session/launching.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/files.hpp"

namespace muster {
namespace {

bool writes_junit(const Work& work, const Settings& settings) {
  if (!traits_of(work.binaries.front().listing.kind).is_one_test) return false;
  std::vector<std::string> words = settings.arguments;
  words.insert(words.end(), settings.wrapper.begin(), settings.wrapper.end());
  for (const auto& [name, value] : settings.variables) words.push_back(value);
  for (const Need& need : work.selection.needs) words.push_back(need.value);
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return word.find("{junit}") != std::string::npos;
  });
}

void tell_of_empty_selection(const Selection& selection, Console& console) {
  std::vector<std::string> words;
  if (selection.filter) words.push_back("--gtest_filter=" + *selection.filter);
  for (const std::string& label : selection.labels) words.insert(words.end(), {"--label", label});
  for (const std::string& label : selection.excluded_labels)
    words.insert(words.end(), {"--exclude-label", label});
  if (!words.empty()) console.notice("no test is selected by " + shell_join(words));
}

void set_up(Console& console, const Options& options) {
  if (options.googletest.colour) console.force_colour(*options.googletest.colour);
  if (options.settings.debugged_rank) console.disable_progress();
  console.set_brief(options.googletest.brief);
}

}  // namespace

int run_session(const Options& options, RunHooks* hooks) {
  const auto began = std::chrono::steady_clock::now();
  refuse_foreign_launcher();
  if (!options.kind)
    std::for_each(options.operands.begin(), options.operands.end(), require_runnable);
  // A MachineError still gives reports, with the verdict `error`. A UsageError writes nothing.
  record::Closed closed;
  Work work;
  Survey found;
  Settings settings = options.settings;
  std::unique_ptr<Cluster> cluster;
  try {
    cluster = cluster_for(options);
    work.machine = find_machine(options, cluster.get());
    found = survey(options, work.machine, cluster.get());
    work.selection = found.selection;
    work.plan = plan_for(options, found, work.machine);
    work.binaries = std::move(found.binaries);
    settings = run_settings(options, work, !cluster || cluster->is_only_here());
    refuse_lone_mpi_ranks(options, work, cluster.get());
    work.writes_junit = writes_junit(work, settings);
    settings.gate = gate_settings(options);
    if (hooks != nullptr) hooks->adjust(work, settings);
  } catch (const MachineError& error) {
    closed.error = error.what();
  }

  const OutputFolder folder(options.output, options.output_root);
  folder.clear_earlier_run();
  folder.make_rank_folder();
  const auto junit_copy = options.googletest.junit_path(options.operands.front());
  if (const auto file = variable("GTEST_SHARD_STATUS_FILE")) write_file(*file, "");

  Console console(STDOUT_FILENO);
  set_up(console, options);
  Results results(folder.path(), junit_copy, console);
  try {
    const bool empty_shard = found.selected.tests.empty() && found.selected.any_in_other_shards;
    const Checklist baseline_entries = expected_of_baseline(work, settings.gate);
    results.add(record::Opened{manifest_of(options, work, settings, found.selected),
                               settings.policy, options.strict_junit, empty_shard,
                               baseline_entries.subjects()});
    if (closed.error.empty()) {
      console.begin(results.state().opened().manifest,
                    work.plan.cases.size() * std::abs(settings.repeat));
      if (found.selected.tests.empty() && !empty_shard)
        tell_of_empty_selection(work.selection, console);
      for (const Binary& binary : work.binaries) {
        if (binary.fault) results.add(*binary.fault);
      }
      for (const Gap& gap : found.selected.uncovered) results.add(gap);
      for (const Gap& gap : baseline_entries.gaps()) results.add(gap);
      if (cluster) cluster->use_folder(folder.path());
      const Collection collection(settings.recording);
      const bool sees_ranks_files = !cluster || cluster->is_only_here();
      const auto run = [&] {
        const std::unique_ptr<LaunchBackend> backend =
            cluster ? std::unique_ptr<LaunchBackend>(std::move(cluster))
                    : std::make_unique<LocalBackend>();
        return run_plan(work, settings, *backend, folder.path(), results, console);
      };
      closed.signal =
          hooks != nullptr ? hooks->around_run(folder.path(), results.state(), run) : run();
      if (closed.signal == 0 && (options.baseline || !found.failed_listings.empty())) {
        const Report so_far = results.state().so_far();
        if (so_far.verdict != Verdict::failed) {
          for (const Gap& gap : found.failed_listings) results.add(gap);
          for (const Gap& gap : idle_gates(work, settings.gate, so_far)) results.add(gap);
        }
      }
      if (closed.signal == 0 && sees_ranks_files) collection.require_a_recording(results.state());
      if (closed.signal == 0) save_baseline_if_asked(options, work, results.state(), console);
    }
  } catch (const std::exception& error) {  // whatever it is, the results so far are reported
    closed.error = error.what();
  }
  closed.duration = std::chrono::steady_clock::now() - began;
  return results.close(std::move(closed));
}

}  // namespace muster
