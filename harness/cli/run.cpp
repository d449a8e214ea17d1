#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "harness/cli/baselines.hpp"
#include "harness/cli/preparation.hpp"
#include "harness/cli/run_settings.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/run/output_folder.hpp"
#include "harness/run/runner.hpp"
#include "reporters/files.hpp"
#include "reporters/workflow_commands.hpp"

namespace muster {
namespace {

/// `mpirun -n 8 ./tests` must not start 64 ranks.
void refuse_foreign_launcher() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto tasks = variable(name); tasks && parse_number<int>(*tasks) > 1) {
      throw UsageError("this is one of " + *tasks + " tasks of another launcher (" + name +
                       " is set). muster starts the ranks itself: run it once, with --ranks " +
                       *tasks);
    }
  }
}

[[noreturn]] void run_in_process(const Options& options) {
  if (options.operands.size() > 1) throw UsageError("--in-process takes one binary");
  const std::set<std::string> honoured = {"--in-process", "--ranks", "--share-gpus",
                                          "--seed",       "--env",   "--within"};
  for (const std::string& option : options.given) {
    if (!honoured.contains(option))
      throw UsageError(option + " needs the runner, so it cannot go with --in-process");
  }
  ::unsetenv("MUSTER_FLAGS");
  const GoogleTestFlags& flags = options.googletest;
  std::vector<std::string> words = {as_command(options.operands[0]), "--in-process"};
  if (options.ranks) words.push_back("--ranks=" + std::to_string(*options.ranks));
  if (options.seed) words.push_back("--seed=" + std::to_string(*options.seed));
  words.insert(words.end(), flags.words.begin(), flags.words.end());
  if (!flags.filter && options.selection.within != "*")
    words.push_back("--gtest_filter=" + options.selection.within);
  words.emplace_back("--");
  words.insert(words.end(), options.arguments.begin(), options.arguments.end());
  for (const auto& [name, value] : options.settings.variables)
    ::setenv(name.c_str(), fill_placeholders(value, {}, 0).c_str(), 1);
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  ::execv(pointers[0], pointers.data());
  throw UsageError("cannot run " + options.operands[0] + ": " + last_error());
}

std::string test_list(const std::vector<SelectedTest>& tests) {
  std::string text;
  const std::string* suite = nullptr;
  for (const SelectedTest& selected : tests) {
    if (suite == nullptr || *suite != selected.test.suite) text += selected.test.suite + ".\n";
    suite = &selected.test.suite;
    text += "  " + selected.test.test + "\n";
  }
  return text;
}

Manifest manifest_of(const Options& options, const Work& work, const Settings& settings) {
  Manifest manifest = basic_manifest(options);
  manifest.ranks = work.plan.ranks;
  manifest.shared_gpus =
      std::any_of(work.plan.cases.begin(), work.plan.cases.end(), [](const PlannedCase& one) {
        return !one.placement.gpus.empty() &&
               static_cast<int>(one.placement.gpus.size()) < one.placement.world_size;
      });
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

int run(const Options& options) {
  const auto began = std::chrono::steady_clock::now();
  if (options.in_process) run_in_process(options);
  Survey found = survey(options, options.operands);
  if (options.googletest.list_tests) {
    print(harmless(test_list(found.selected.tests)));
    return 0;
  }
  refuse_foreign_launcher();

  // An unfit machine is a verdict, and must replace any earlier run's. Bad usage touches nothing.
  record::Closed closed;
  Work work{std::move(found.binaries), std::move(found.selection), {}, {}};
  Settings settings = options.settings;
  try {
    work.machine = find_machine(options);
    work.plan = make_plan(work.binaries, found.selected.tests, work.machine, options.ranks,
                          options.share_gpus);
    settings = run_settings(options, work);
    settings.gate = gate_settings(options, work);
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
      closed.signal = run_plan(work, settings, folder.path(), results, console);
      if (closed.signal == 0) save_baseline_if_asked(options, results.ledger(), console);
    }
  } catch (const std::exception& error) {  // whatever it is, the results so far are reported
    closed.error = error.what();
  }
  closed.duration = std::chrono::steady_clock::now() - began;
  return results.close(std::move(closed));
}

}  // namespace

const Subcommand run_subcommand = {
    "run",
    "Run GoogleTest binaries on one process per GPU, and give one verdict",
    "BINARY... [-- ARGS]",
    "GoogleTest's flags and GTEST_* variables apply to the run as a whole, and MUSTER_FLAGS adds "
    "options.\n"
    "A binary takes the same options itself.\n\n"
    "Examples:\n"
    "  muster run build/kernel_tests --gtest_filter='AllReduce*'\n"
    "  build/kernel_tests --ranks 8 --share-gpus\n\n"
    "Exit: 0 passed, 1 failed, 2 bad usage, 3 machine unfit, 4 nothing selected, 77 all skipped",
    all_run_options,
    run};

}  // namespace muster
