#include "harness/session/against.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/model/error.hpp"
#include "core/model/old_build_tally.hpp"
#include "core/text/filter.hpp"
#include "harness/launch/keeper.hpp"
#include "harness/session/old_program.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

/// The old program's cases on this machine, as this selection would have them.
std::vector<PlannedCase> cases_of(const Suite& suite, const Binary& binary,
                                  const Selection& selection) {
  Survey old{.binaries = {binary}};
  old.selected = select_tests(old.binaries, selection);
  return plan_for(suite.options, old, suite.work.machine).cases;
}

/// CMake's gtest_discover_tests names one test, and asks for disabled ones although it is not.
bool is_one_of_cmakes_entries(const Suite& suite) {
  const std::vector<SelectedTest>& tests = suite.found.selected.tests;
  const Selection& selection = suite.found.selection;
  return suite.options.entry.empty() && suite.options.googletest.also_disabled &&
         tests.size() == 1 && !tests[0].disabled && selection.filter == tests[0].test.name();
}

/// Such entries exist for the tests that the new program lists. Each answers for the others too.
Selection selection_of_cmakes_entry(const Selection& given, const Binary& ours) {
  Selection selection{.within = given.filter.value_or("*"),
                      .entries = std::unordered_set<std::string>(),
                      .labels = given.labels,
                      .excluded_labels = given.excluded_labels,
                      .needs = given.needs};
  for (const ListedTest& test : ours.listing.tests) selection.entries->insert(test.name());
  return selection;
}

void list_old_program(Suite& suite, std::size_t index, const Plan& whole) {
  const Binary& ours = suite.found.binaries[index];
  OldProgram& old = suite.work.old_programs.emplace_back();
  if (ours.fault) return;
  Options options = suite.options;
  options.entry.clear();
  if (std::string obstacle = aim_at_old(options, ours.path, old); !obstacle.empty()) {
    old.obstacles[""] = std::move(obstacle);
    return;
  }
  Survey found = survey(options, suite.work.machine, suite.cluster.get());
  require_listings(found.binaries);
  suite.is_entry_of_old_tests = !options.discovery.empty() && !found.selected.tests.empty();
  old.binary = std::move(found.binaries.front());
  old.binary.name = ours.name;
  if (!traits_of(old.binary.listing.kind).is_linked) {
    old.obstacles[""] = old.binary.path + " is not linked with muster";
    return;
  }
  std::set<std::string> names;
  for (const ListedTest& test : old.binary.listing.tests) {
    names.insert(test.name());
    if (options.pytest && test.name().find("::") == std::string::npos)
      old.obstacles[test.name()] = "the old build skips, or cannot import, " + test.name();
  }
  if (std::none_of(ours.listing.tests.begin(), ours.listing.tests.end(),
                   [&](const ListedTest& test) { return names.contains(test.name()); }))
    old.obstacles[""] = "the old build has none of the tests of " + ours.name;

  // A test is compared even if the old build's labels or filter would leave it out.
  const Selection& given = suite.found.selection;
  const bool can_measure = traits_of(ours.listing.kind).is_linked;
  const Selection shared{.filter = given.filter.value_or(ours.listing.default_filter),
                         .within = given.within,
                         .also_disabled = given.also_disabled,
                         .needs = given.needs};
  for (PlannedCase& one : cases_of(suite, old.binary, shared)) {
    if (can_measure) old.cases[{one.info.id.name, one.placement.world_size}] = std::move(one);
  }

  std::set<CaseId> runs;
  for (const PlannedCase& one : whole.cases) {
    if (can_measure && !one.placement.skip) runs.insert(one.info.id);
  }
  const Selection selection =
      is_one_of_cmakes_entries(suite) ? selection_of_cmakes_entry(given, ours) : given;
  Selection everywhere = selection;
  everywhere.within = "*";
  const Filter within(selection.within);
  for (PlannedCase& one : cases_of(suite, old.binary, everywhere)) {
    const std::string& name = one.info.id.name;
    // A suite that is gone has no ctest entry, so every entry answers for it.
    if (one.placement.skip || runs.contains(one.info.id) ||
        !(within.matches(name) || selection.no_entry_covers(name)) ||
        suite.options.googletest.shard_index > 0)
      continue;
    if (options.only_old && selection.entries && selection.entries->contains(name)) continue;
    if (!suite.settings.quarantine.date_for(name).empty()) {
      suite.lost_in_quarantine.insert(name);
      continue;
    }
    one.binary = index;
    one.is_old_only = true;
    suite.old_only.push_back(std::move(one));
  }
}

}  // namespace

void check_against(const Options& options) {
  if (!options.against) {
    if (options.was_given("--against-time") &&
        !traits_of(options.kind.value_or(ProgramKind::linked)).is_one_test)
      throw UsageError("--against-time needs --against");
    return;
  }
  const auto refuse = [](bool is_given, const std::string& option, const std::string& why) {
    if (is_given) throw UsageError("--against cannot go with " + option + ": " + why);
  };
  const Settings& settings = options.settings;
  refuse(options.baseline.has_value(), "--baseline", "a measurement has one standing");
  refuse(options.save_baseline.has_value(), "--save-baseline",
         "times that are taken in turns make no baseline");
  refuse(settings.stress.has_value(), "--stress", "it needs fresh processes for each verdict");
  refuse(settings.debugged_rank.has_value(), "--debug", "two builds have that rank");
  refuse(settings.hold, "--hold", "the other build would wait without end");
  refuse(settings.recording.collect.has_value(), "--collect",
         "both builds would write the same recordings");
}

void list_old_build(Suite& suite) {
  if (!suite.options.against) return;
  if (suite.options.only_old) suite.found.selected.tests.clear();
  suite.found.selection.is_part |= is_one_of_cmakes_entries(suite);
  const Plan whole = plan_for(suite.options, suite.found, suite.work.machine);
  try {
    for (std::size_t index = 0; index < suite.found.binaries.size(); ++index)
      list_old_program(suite, index, whole);
  } catch (const UsageError& error) {
    throw UsageError(std::string("--against: ") + error.what());
  } catch (const fs::filesystem_error& error) {
    throw UsageError("--against: cannot read " + error.path1().string() + ": " +
                     error.code().message());
  }
}

std::optional<Survey> survey_of_old(Options options, const Machine& machine) {
  try {
    OldProgram old;
    if (!aim_at_old(options, std::string(options.operands.front()), old).empty())
      return std::nullopt;
    return survey(options, machine, nullptr);
  } catch (const UsageError&) {
    return std::nullopt;
  } catch (const fs::filesystem_error&) {
    return std::nullopt;
  }
}

void plan_old_build(Suite& suite) {
  if (!suite.options.against) return;
  Plan& plan = suite.work.plan;
  std::map<std::tuple<std::size_t, int, std::vector<int>, std::vector<NodeShare>, bool>,
           std::vector<std::size_t>>
      by_place;
  for (PlannedCase& one : suite.old_only) {
    const Placement& place = one.placement;
    by_place[{one.binary, place.world_size, place.gpus, place.shares, one.needs.exclusive}]
        .push_back(plan.cases.size());
    plan.cases.push_back(std::move(one));
  }
  for (auto& [place, group] : by_place) plan.groups.push_back(std::move(group));

  for (const std::vector<std::size_t>& group : std::exchange(plan.groups, {})) {
    std::map<std::pair<Environment, std::size_t>, std::vector<std::size_t>> parts;
    for (const std::size_t position : group) {
      const PlannedCase& one = plan.cases[position];
      const PlannedCase* old = suite.work.old_programs[one.binary].counterpart_of(one);
      const Needs& needs = (old != nullptr ? *old : one).needs;
      parts[{needs.env, needs.fresh_process ? position + 1 : 0}].push_back(position);
    }
    for (auto& [key, part] : parts) plan.groups.push_back(std::move(part));
  }
}

void tell_of_old_programs(const Suite& suite, Console& console) {
  for (const std::string& name : suite.lost_in_quarantine)
    console.notice("only the old build runs " + name + ", which is in quarantine");
  if (suite.options.against && suite.options.against == suite.options.operands.front() &&
      !suite.options.only_old)
    console.notice(*suite.options.against + " is timed against itself");
  if (suite.options.pytest) return;
  for (const OldProgram& old : suite.work.old_programs) {
    const auto folder = old.variables.find(start_folder_variable);
    const std::string where = folder == old.variables.end() ? "" : ", run in " + folder->second;
    if (!old.binary.path.empty() && old.binary.path + where != *suite.options.against)
      console.notice("the old " + old.binary.name + " is " + old.binary.path + where);
  }
}

std::vector<Gap> idle_turns(const Work& work, const Report& report) {
  // The run's other parts may have done the comparing. `muster report` checks that.
  if (work.old_programs.empty() || work.selection.within != "*" || work.selection.is_part)
    return {};
  OldBuildTally tally;
  for (const CaseResult& result : report.cases) {
    const auto has_it = [&](const Binary& one) { return one.name == result.info.id.binary; };
    if (std::any_of(work.binaries.begin(), work.binaries.end(), has_it)) tally.add(result);
  }
  return tally.gaps();
}

}  // namespace muster
