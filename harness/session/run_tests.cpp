#include <unistd.h>

#include <cstdlib>
#include <set>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/os/valgrind.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/session.hpp"
#include "reporters/github/workflow_commands.hpp"

namespace muster {
namespace {

[[noreturn]] void run_in_process(const Options& options) {
  if (options.operands.size() > 1) throw UsageError("--in-process takes one binary");
  const std::set<std::string> honoured = {
      "--in-process", "--ranks",       "--share-gpus", "--seed",   "--env",
      "--within",     "--entry-ranks", "--collect",    "--replay", "--replay-iterations",
      "--entry",      "--discovery",   "--valgrind",   "--axis"};
  for (const std::string& option : options.given) {
    if (!honoured.contains(option))
      throw UsageError(option + " needs the runner, so it cannot go with --in-process");
  }
  require_runnable(options.operands[0]);
  if (!traits_of(list_binary(options.operands[0], options.arguments, options.settings.variables,
                             true, 1, {})
                     .listing.kind)
           .is_linked) {
    throw UsageError(
        options.operands[0] +
        " is not linked with muster, so --in-process could not check it. Give --ranks 1 instead");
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
  const Placeholders placeholders{.master_port = free_port()};
  ::setenv("MASTER_PORT", std::to_string(placeholders.master_port).c_str(), 1);
  for (const auto& [name, value] : options.settings.rank_variables())
    ::setenv(name.c_str(), placeholders.fill(value).c_str(), 1);
  for (const std::string& word : options.arguments) words.push_back(placeholders.fill(word));
  if (options.valgrind && !under_valgrind())
    words.insert(words.begin(), options.valgrind->begin(), options.valgrind->end());
  become(words);
  throw UsageError("cannot run " + options.operands[0] + ": " + last_error());
}

std::string test_list(const std::vector<SelectedTest>& tests) {
  std::string text;
  const std::string* suite = nullptr;
  for (const SelectedTest& selected : tests) {
    if (selected.test.suite.empty()) {
      text += selected.test.test + "\n";
      continue;
    }
    if (suite == nullptr || *suite != selected.test.suite) text += selected.test.suite + ".\n";
    suite = &selected.test.suite;
    text += "  " + selected.test.test + "\n";
  }
  return text;
}

}  // namespace

int list_tests(const Options& options) {
  // As in GoogleTest, listing ignores shards. It touches no GPU, and starts no launcher.
  const Survey found = survey(options, {}, nullptr);
  require_listings(found.binaries);
  print(harmless(test_list(found.selected.tests)));
  return 0;
}

int run_tests(const Options& options) {
  if (options.googletest.list_tests) return list_tests(options);
  if (options.in_process) run_in_process(options);
  return run_session(options);
}

}  // namespace muster
