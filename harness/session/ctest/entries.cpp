#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/model/error.hpp"
#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"
#include "harness/run/gpu_locks.hpp"
#include "harness/session/against.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/ctest/discovery.hpp"
#include "harness/session/ctest/reach.hpp"
#include "harness/session/ctest/registrations.hpp"
#include "harness/session/preparation.hpp"
#include "harness/session/pytest.hpp"
#include "reporters/github/workflow_commands.hpp"

namespace muster {
namespace {

struct Entry {
  std::string name;
  std::string filter;
  double seconds = 0;
  std::set<std::string> labels;
  std::vector<SelectedTest> tests;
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
  const std::size_t groups = options.against ? 2 * PairedGate::most_pairs
                             : options.baseline || options.save_baseline
                                 ? options.baseline_processes + Gate::processes_for_a_suspect
                                 : 1;
  // Each variation twice, the search for a cause, and all that with a run before it at twice the
  // limit.
  const double shaken = settings.shake.is_on ? 4.0 * (3 * settings.shake.budget + 60) : 1;
  const double attempts = shaken * std::max(1.0, static_cast<double>(test.needs.ranks.size())) *
                          (settings.retries + 1) * static_cast<double>(groups) *
                          options.googletest.repeat;
  const double launch = options.launcher.chosen() ? options.probe_timeout.count() : 0;
  return attempts * (launch + own + steps_around * step + settings.grace.count() + stacks_and_kill);
}

struct Demand {
  std::size_t gpus = 0;
  int ranks = largest_world;
};

/// Whether any of its GPUs would serve as well as any other, for ctest may allot any.
bool is_uniform(const Machine& machine, const Needs& needs) {
  for (std::size_t a = 0; a < machine.gpus.size(); ++a) {
    if (machine.gpus[a].name != machine.gpus[0].name) return false;
    for (std::size_t b = 0; b < a; ++b) {
      if (!go_together(needs, machine, static_cast<int>(a), static_cast<int>(b))) return false;
    }
  }
  return true;
}

/// What the entry must ask of ctest in order to run as it would on the whole machine.
Demand demand_of(const Entry& entry, const Survey& found, const Machine& machine,
                 const Options& options) {
  const Demand everything{machine.gpus.size()};
  Demand demand{.ranks = 1};
  const Plan plan =
      make_plan(found.binaries, entry.tests, machine, options.ranks, options.share_gpus);
  for (const PlannedCase& one : plan.cases) {
    if (one.disabled) continue;
    // On fewer GPUs, its skip would give the wrong reason.
    if (one.placement.skip || one.needs.exclusive || !is_uniform(machine, one.needs))
      return everything;
    demand.gpus = std::max(demand.gpus, one.placement.gpus.size());
    demand.ranks = std::max(demand.ranks, one.placement.world_size);
  }
  return demand;
}

/// Discovery must not start a launcher, so such entries rely on the GPUs' locks. A fault of
/// the machine is left for the entries to report as they run.
std::optional<Machine> machine_if_known(const Options& options) {
  try {
    if (!options.launcher.chosen()) return whole_machine(options);
  } catch (const MachineError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::string save_discovery(const Options& options, const std::vector<Entry>& entries, Survey& found,
                           bool knows_machine) {
  Discovery discovery{.world_size = knows_machine ? found.world_size : 0};
  for (const Entry& entry : entries) discovery.entries.push_back(entry.name);
  if (knows_machine && !options.relist && !options.pytest) {
    discovery.stamp = stamp_of(options.operands.front());
    discovery.listing = std::move(found.binaries.front().listing);
  }
  return write_discovery(discovery, options.discovery);
}

std::vector<Entry> entries_of(const Survey& found, const std::string& per, const Options& options) {
  std::vector<Entry> entries;
  std::map<std::string, std::size_t> places;
  for (const SelectedTest& selected : found.selected.tests) {
    const ListedTest& test = selected.test;
    Entry entry = per == "TEST"    ? Entry{test.name(), pattern_for(test.name())}
                  : per == "SUITE" ? Entry{test.section(), pattern_for_section(test)}
                                   : Entry{found.binaries[0].name, "*"};
    const std::size_t place = places.try_emplace(entry.name, entries.size()).first->second;
    if (place == entries.size()) entries.push_back(std::move(entry));
    entries[place].seconds += longest_time(selected, options);
    entries[place].labels.insert(selected.needs.labels.begin(), selected.needs.labels.end());
    entries[place].tests.push_back(selected);
  }
  return entries;
}

/// Adds the old build's entries that have lost a label, since `ctest -L` would no longer select
/// them. To give the label to a new entry would hide its tests from `ctest -LE`.
void add_those_that_lost_labels(std::vector<Entry>& entries, std::vector<Entry> old,
                                const std::set<std::string>& lost_by_all) {
  std::map<std::string, std::set<std::string>> labels;
  for (const Entry& entry : entries) labels[entry.filter] = entry.labels;
  for (Entry& entry : old) {
    entry.labels.insert(lost_by_all.begin(), lost_by_all.end());
    if (std::ranges::includes(labels[entry.filter], entry.labels)) continue;
    entry.name.insert(0, "old-");
    entries.push_back(std::move(entry));
  }
}

std::string use_discovery(const std::string& file) {
  return "set(_muster_discovery " + quoted("--discovery=" + file) + ")\n";
}

/// A call without entries answers for nothing.
std::string reach_of(const Options& options, const Survey& found, const Machine& machine) {
  if (found.selected.tests.empty() || !(options.only_old || options.against)) return "";
  const std::optional<Survey> old = options.only_old ? found : survey_of_old(options, machine);
  if (!old) return "";
  return "set_property(GLOBAL APPEND PROPERTY _muster_reaches " +
         muster::quoted("--reach=" + write_reach(options, *old, machine).string()) + ")\n";
}

std::string other_calls(const ChangedRegistrations& changed) {
  std::string text;
  const auto add = [&](const Registration& one, const std::string& how) {
    text += "_muster_other(" + muster::quoted(one.script.string()) + " " +
            muster::quoted(one.made_in) + " " + muster::quoted(one.found_in.string()) + " " +
            muster::quoted(one.made_from) + " " +
            muster::quoted(harmless(join({one.labels.begin(), one.labels.end()}, ";"))) + " " +
            how + ")\n";
  };
  for (const Registration& heir : changed.heirs) add(heir, "REACH");
  for (const Registration& gone : changed.gone) {
    if (std::ranges::count(changed.heirs, gone.name, &Registration::name) > 0)
      add(gone, "REACH --only-old");
  }
  for (const Registration& gone : changed.gone) add(gone, "BINARY --only-old");
  return text;
}

}  // namespace

int print_ctest_entries(const Options& given) {
  if (given.operands.size() != (given.pytest ? 1 : 2))
    throw UsageError("usage: muster ctest-entries SUITE|TEST|BINARY|REACH BINARY");
  const std::string& per = given.operands[0];
  Options options = given;
  options.operands.erase(options.operands.begin());
  if (options.pytest) options = pytest_options(options);
  const std::optional<Machine> machine = machine_if_known(options);
  const Machine assumed = machine.value_or(Machine{});
  Survey found = survey(options, assumed, nullptr);
  require_listings(found.binaries);
  if (per == "REACH") {
    print(reach_of(options, found, assumed));
    return 0;
  }

  std::vector<Entry> entries = entries_of(found, per, options);
  // A binary without tests must not vanish from the run: this entry fails, as empty.
  if (found.binaries[0].listing.tests.empty()) entries.push_back({found.binaries[0].name, "*"});
  const bool has_old_build = options.against && !options.only_old;
  ChangedRegistrations changed;
  if (has_old_build && !options.discovery.empty())
    changed = changed_registrations(*options.against, options.discovery, entries.empty());
  // Any entry reports an old build that cannot be listed.
  if (has_old_build && !entries.empty()) {
    if (const auto old = survey_of_old(options, assumed))
      add_those_that_lost_labels(entries, entries_of(*old, per, options), changed.labels);
  }

  std::string text;
  if (!options.reaches.empty() && !found.selected.tests.empty()) {
    const Discovery answered{answered_tests(options, found, assumed)};
    if (answered.entries.size() == found.selected.tests.size()) entries.clear();
    text = use_discovery(write_discovery(answered, options.discovery));
  }
  for (const Entry& entry : entries) {
    const Demand demand = machine ? demand_of(entry, found, *machine, options) : Demand{};
    constexpr double longest_for_ctest = 9'000'000;
    const double seconds =
        std::min(entry.seconds + options.probe_timeout.count(), longest_for_ctest);
    text += "_muster_entry(" + quoted(harmless(entry.name)) + " " +
            quoted(harmless_filter(entry.filter)) + " " + std::to_string(std::lround(seconds)) +
            " " + quoted(harmless(join({entry.labels.begin(), entry.labels.end()}, ";"))) + " " +
            std::to_string(demand.gpus) + " " + std::to_string(demand.ranks) + " " +
            quoted(waiting_words) + ")\n";
  }
  if (per != "BINARY" && !found.selected.tests.empty() && !options.discovery.empty())
    text.insert(0, use_discovery(save_discovery(options, entries, found, machine.has_value())));
  print(text + other_calls(changed));
  return 0;
}

}  // namespace muster
