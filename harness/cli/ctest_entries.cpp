#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/model/error.hpp"
#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"
#include "harness/cli/preparation.hpp"
#include "harness/cli/subcommands.hpp"
#include "reporters/workflow_commands.hpp"

namespace muster {
namespace {

struct Entry {
  std::string name;
  std::string filter;
  double seconds = 0;
  std::set<std::string> labels;
};

/// A quoted argument of CMake's language, in which the text stays text.
std::string quoted(const std::string& text) {
  std::string argument = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '$') argument += '\\';
    argument += c;
  }
  return argument + "\"";
}

/// ctest's time-out is a SIGKILL, so it must lie beyond the longest that muster could take: each
/// attempt in a group of its own, with every step around it running to its limit.
double longest_time(const SelectedTest& test, const Options& options) {
  const Settings& settings = options.settings;
  const double step = (settings.timeout * settings.timeout_scale).count();
  const double own =
      (test.needs.timeout.value_or(settings.timeout) * settings.timeout_scale).count();
  if (step == 0 || own == 0 || settings.hold || settings.debugged_rank ||
      options.googletest.repeat < 0)
    return INFINITY;
  constexpr int steps_around = 6;
  constexpr double stacks_and_kill = 70;
  const double attempts = std::max(1.0, static_cast<double>(test.needs.ranks.size())) *
                          (settings.retries + 1) *
                          (options.baseline || options.save_baseline
                               ? options.baseline_processes + Gate::processes_for_a_suspect
                               : 1) *
                          options.googletest.repeat;
  return attempts * (own + steps_around * step + settings.grace.count() + stacks_and_kill);
}

int ctest_entries(const Options& given) {
  if (given.operands.size() != 2)
    throw UsageError("usage: muster ctest-entries SUITE|TEST|BINARY BINARY");
  const std::string& per = given.operands[0];
  // Shards apply within each entry, so every shard has every entry.
  Options options = given;
  options.googletest.shard_index = 0;
  options.googletest.shard_count = 1;
  const Survey found = survey(options, {options.operands[1]});

  std::vector<Entry> entries;
  std::map<std::string, std::size_t> places;
  for (const SelectedTest& selected : found.selected.tests) {
    const ListedTest& test = selected.test;
    Entry entry = per == "TEST"    ? Entry{test.name(), pattern_for(test.name())}
                  : per == "SUITE" ? Entry{test.suite, pattern_for(test.suite) + ".*"}
                                   : Entry{found.binaries[0].name, "*"};
    const std::size_t place = places.try_emplace(entry.name, entries.size()).first->second;
    if (place == entries.size()) entries.push_back(std::move(entry));
    entries[place].seconds += longest_time(selected, options);
    entries[place].labels.insert(selected.needs.labels.begin(), selected.needs.labels.end());
  }
  // A binary without tests must not vanish from the run: this entry fails, as empty.
  if (found.binaries[0].listing.tests.empty()) entries.push_back({found.binaries[0].name, "*"});

  std::string text;
  for (const Entry& entry : entries) {
    constexpr double longest_for_ctest = 9'000'000;
    const double seconds =
        std::min(entry.seconds + options.probe_timeout.count(), longest_for_ctest);
    text += "_muster_entry(" + quoted(harmless(entry.name)) + " " +
            quoted(harmless_filter(entry.filter)) + " " + std::to_string(std::lround(seconds)) +
            " " + quoted(harmless(join({entry.labels.begin(), entry.labels.end()}, ";"))) + ")\n";
  }
  print(text);
  return 0;
}

}  // namespace

const Subcommand ctest_entries_subcommand = {
    "ctest-entries",
    "Print the ctest entries of a binary, for muster_discover_tests",
    "SUITE|TEST|BINARY BINARY",
    "",
    all_run_options,
    ctest_entries};

}  // namespace muster
