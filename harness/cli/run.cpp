#include <unistd.h>

#include <cstdlib>
#include <set>

#include "core/model/error.hpp"
#include "harness/cli/conduct.hpp"
#include "harness/cli/launching.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/launch/inquiries.hpp"
#include "reporters/workflow_commands.hpp"

namespace muster {
namespace {

[[noreturn]] void run_in_process(const Options& options) {
  if (options.operands.size() > 1) throw UsageError("--in-process takes one binary");
  const std::set<std::string> honoured = {
      "--in-process", "--ranks",       "--share-gpus", "--seed",   "--env",
      "--within",     "--entry-ranks", "--collect",    "--replay", "--replay-iterations"};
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

int run(const Options& options) {
  const auto began = std::chrono::steady_clock::now();
  if (options.in_process) run_in_process(options);
  if (!options.googletest.list_tests) refuse_foreign_launcher();
  Survey found = survey(options, options.operands);
  if (options.googletest.list_tests) {
    print(harmless(test_list(found.selected.tests)));
    return 0;
  }
  return conduct(options, std::move(found), began);
}

}  // namespace

const Subcommand run_subcommand = {
    "run",
    "Run GoogleTest binaries on one process per GPU, and give one verdict",
    "BINARY... [-- ARGS]",
    "GoogleTest's flags and GTEST_* variables apply to the run as a whole, and MUSTER_FLAGS adds "
    "options.\n"
    "A binary that is linked with muster takes the same options itself.\n\n"
    "Examples:\n"
    "  muster run build/kernel_tests --gtest_filter='AllReduce*'\n"
    "  build/kernel_tests --ranks 8 --share-gpus\n\n"
    "Exit: 0 passed, 1 failed, 2 bad usage, 3 machine unfit, 4 nothing selected, 77 all skipped",
    all_run_options,
    run};

}  // namespace muster
