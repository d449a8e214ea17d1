#include "harness/session/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/results/open_failures.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/run/local_backend.hpp"
#include "harness/run/runner.hpp"
#include "harness/session/against.hpp"
#include "harness/session/axes.hpp"
#include "harness/session/baselines.hpp"
#include "harness/session/collection.hpp"
#include "harness/session/launching.hpp"
#include "harness/session/rerun.hpp"
#include "harness/session/shaking.hpp"
#include "harness/session/suites.hpp"
#include "harness/supervise/case_results.hpp"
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

/// Throws UsageError and MachineError.
void settle(Suite& suite) {
  const Options& options = suite.options;
  Cluster* const cluster = suite.cluster.get();
  Quarantine quarantine = std::move(suite.settings.quarantine);
  suite.settings = run_settings(options, suite.work, cluster == nullptr || cluster->is_only_here());
  suite.settings.quarantine = std::move(quarantine);
  refuse_lone_mpi_ranks(options, suite.work, cluster);
  suite.work.writes_junit = writes_junit(suite.work, suite.settings);
  suite.settings.gate = gate_settings(options);
  settle_axes(suite.work, suite.settings.gate);
  for (PlannedCase& one : suite.work.plan.cases) {
    // A pattern for tests must not excuse all that such a case stands for.
    const bool stands_for_many =
        suite.work.writes_junit ||
        (options.pytest && one.info.id.name.find("::") == std::string::npos);
    one.info.quarantined_until =
        suite.settings.quarantine.date_for(one.info.id.name, stands_for_many);
  }
  plan_old_build(suite);
}

record::Opened opening_of(PlannedRun& run) {
  run.complete_manifest();
  record::Opened opened{.manifest = run.manifest,
                        .strict_junit = run.whole.strict_junit,
                        .shaken = run.shaken,
                        .open_failures = run.open_failures,
                        .has_shaken_before = run.has_shaken_before,
                        .unchecked = run.unchecked,
                        .rechecked = run.rechecked,
                        .selection = narrowing_of(run.whole)};
  opened.empty_shard = run.any_in_other_shards || run.whole.only_old ||
                       std::ranges::any_of(run.suites, &Suite::is_entry_of_old_tests);
  for (Suite& suite : run.suites) {
    opened.empty_shard = opened.empty_shard && suite.found.selected.tests.empty();
    if (const shake::Settings& shaking = suite.options.settings.shake; shaking.is_on) {
      for (const std::string& name : program_names(suite.options))
        opened.shaken.push_back({name, shaking});
    }
    const Checklist entries = expected_of_baseline(suite.work, suite.settings.gate);
    for (const std::string& subject : entries.subjects()) opened.expected.push_back(subject);
    for (const Gap& gap : entries.gaps()) suite.gaps.push_back(gap);
    if (!suite.options.suite) opened.policy = suite.settings.policy;
    for (const Binary& binary : suite.work.binaries) {
      if (suite.options.suite && suite.settings.policy != Policy{})
        opened.binary_policies.emplace_back(suite.settings.policy).binary = binary.name;
    }
  }
  return opened;
}

void announce(const PlannedRun& run, Results& results, Console& console) {
  std::size_t cases = 0;
  bool any_selected = results.state().opened().empty_shard;
  std::set<std::string> expired;
  for (const Suite& suite : run.suites) {
    for (const PlannedCase& one : suite.work.plan.cases)
      cases += one.is_old_only || one.is_recheck ? 0 : std::abs(suite.settings.repeat);
    any_selected = any_selected || !suite.found.selected.tests.empty() || !suite.old_only.empty();
    const std::vector<std::string>& lines = suite.settings.quarantine.expired();
    expired.insert(lines.begin(), lines.end());
  }
  if (run.suites.size() > 1) console.name_binaries();
  console.begin(run.manifest, cases);
  for (const std::string& line : expired) console.notice(line);
  if (!any_selected && run.whole.rerun_failed) {
    console.notice("there is nothing to run again");
  } else if (!any_selected) {
    tell_of_empty_selection(run.suites.front().work.selection, console);
  }
  for (const Suite& suite : run.suites) {
    tell_of_points_left_out(suite.work, console);
    tell_of_old_programs(suite, console);
    for (const Gap& gap : suite.gaps) results.add(gap);
  }
  for (const CaseInfo& info : run.failures_left_out) {
    const std::size_t index = results.state().size();
    const int ranks = std::min(info.id.world_size, run.manifest.ranks);
    results.add(record::Planned{{info}});
    results.add(
        record::Ended{{index, 0},
                      not_run(ranks, "it did not pass before, and is not selected here", true),
                      info.rerun});
    results.announce(index);
  }
}

/// Returns the signal that interrupted it, or 0.
int run_suites(PlannedRun& run, const std::filesystem::path& folder, Results& results,
               Console& console) {
  std::vector<std::unique_ptr<LaunchBackend>> backends;
  std::vector<Workload> workloads;
  for (Suite& suite : run.suites) {
    if (suite.cluster) {
      backends.push_back(std::move(suite.cluster));
    } else {
      backends.push_back(std::make_unique<LocalBackend>());
    }
    workloads.push_back({suite.work, suite.settings, *backends.back()});
  }
  return run_plans(workloads, run.whole.settings.jobs, folder, results, console);
}

/// What only a run that is otherwise green can lack.
void add_late_gaps(const Suite& suite, Results& results) {
  const std::vector<Gap>& failed_listings = suite.found.failed_listings;
  if (!suite.options.baseline && !suite.options.against && failed_listings.empty() &&
      suite.must_pass.empty() && !suite.options.settings.shake.replay)
    return;
  const Report so_far = results.state().so_far();
  for (const Gap& gap : unchecked_failures(results.state(), suite.must_pass)) results.add(gap);
  if (so_far.verdict == Verdict::failed) return;
  for (const Gap& gap : failed_listings) results.add(gap);
  for (const Gap& gap : idle_gates(suite.work, suite.settings.gate, so_far)) results.add(gap);
  if (!results.state().opened().has_shaken_before) {
    for (const Gap& gap : idle_replay(suite.options, so_far)) results.add(gap);
  }
  for (const Gap& gap : idle_turns(suite.work, so_far)) results.add(gap);
}

/// Returns the signal that interrupted it, or 0.
int carry_out(PlannedRun& run, RunHooks* hooks, const std::filesystem::path& folder,
              Results& results, Console& console) {
  std::vector<Collection> collections;
  for (const Suite& suite : run.suites) {
    if (suite.cluster) suite.cluster->use_folder(folder);
    // The runner cannot see what ranks save on other nodes.
    if (!suite.cluster || suite.cluster->is_only_here())
      collections.emplace_back(suite.settings.recording);
  }
  const auto run_all = [&] { return run_suites(run, folder, results, console); };
  const int signal =
      hooks != nullptr ? hooks->around_run(folder, results.state(), run_all) : run_all();
  if (signal != 0) return signal;
  for (const Suite& suite : run.suites) add_late_gaps(suite, results);
  for (const Collection& collection : collections) collection.require_a_recording(results.state());
  for (const Suite& suite : run.suites)
    save_baseline_if_asked(suite.options, suite.work, results.state(), console);
  return 0;
}

}  // namespace

int run_session(const Options& whole, const std::vector<Options>& suites, RunHooks* hooks) {
  const auto began = std::chrono::steady_clock::now();
  refuse_foreign_launcher();
  PlannedRun run(whole, suites);
  for (const Suite& suite : run.suites) {
    const std::vector<std::string>& paths = suite.options.operands;
    if (!suite.options.kind)
      within(suite, [&] { std::for_each(paths.begin(), paths.end(), require_runnable); });
  }
  // A MachineError still gives reports, with the verdict `error`. A UsageError writes nothing.
  record::Closed closed;
  try {
    run.plan();
    for (Suite& suite : run.suites) within(suite, [&] { settle(suite); });
    if (hooks != nullptr) hooks->adjust(run.suites.front().work, run.suites.front().settings);
  } catch (const MachineError& error) {
    closed.error = error.what();
  }

  const OutputFolder folder(whole.output, whole.output_root);
  folder.clear_earlier_run();
  folder.make_rank_folder();
  const auto junit_copy = whole.googletest.junit_path(
      suites.front().suite || whole.pytest ? "muster" : whole.operands.front());
  if (const auto file = variable("GTEST_SHARD_STATUS_FILE")) write_file(*file, "");

  Console console(STDOUT_FILENO);
  set_up(console, whole);
  Results results(folder.path(), junit_copy, console);
  try {
    results.add(opening_of(run));
    if (closed.error.empty()) {
      announce(run, results, console);
      closed.signal = carry_out(run, hooks, folder.path(), results, console);
    }
  } catch (const std::exception& error) {  // whatever it is, the results so far are reported
    closed.error = error.what();
  }
  closed.duration = std::chrono::steady_clock::now() - began;
  return results.close(std::move(closed));
}

}  // namespace muster
