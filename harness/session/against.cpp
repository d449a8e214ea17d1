#include "harness/session/against.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/model/error.hpp"
#include "core/model/old_build_tally.hpp"
#include "core/text/filter.hpp"
#include "harness/launch/keeper.hpp"
#include "harness/session/old_paths.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

std::ptrdiff_t shared_ending(const fs::path& a, const fs::path& b) {
  const std::vector<fs::path> ours(a.begin(), a.end());
  const std::vector<fs::path> theirs(b.begin(), b.end());
  return std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(), theirs.rend()).first -
         ours.rbegin();
}

/// As old/fp32/tests is for new/fp16/tests, if there is a new/fp32/tests.
bool is_of_a_sibling(const fs::path& old, const fs::path& folder, const fs::path& ours) {
  const fs::path below = old.lexically_relative(folder);
  const std::vector<fs::path> parts(below.begin(), below.end());
  const std::ptrdiff_t length = shared_ending(below, ours) + 1;
  if (length > std::ssize(parts)) return false;
  fs::path sibling = ours;
  for (std::ptrdiff_t up = 0; up < length; ++up) sibling = sibling.parent_path();
  for (auto part = parts.end() - length; part != parts.end(); ++part) sibling /= *part;
  std::error_code ignored;
  return fs::exists(sibling, ignored) && !fs::equivalent(sibling, old, ignored) &&
         !fs::equivalent(sibling, ours, ignored);
}

/// The program of the same name below the folder. Of several, the one whose path ends most alike.
std::optional<std::string> namesake_in(const fs::path& folder, const fs::path& program) {
  const fs::path ours = fs::absolute(program).lexically_normal();
  std::map<std::ptrdiff_t, std::set<fs::path>> found;
  std::error_code ignored;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const fs::path& path = entry.path();
    // The folder may hold the new build too, which would always pass against itself.
    if (path.filename() == ours.filename() && entry.is_regular_file(ignored) &&
        ::access(path.c_str(), X_OK) == 0 && !fs::equivalent(path, ours, ignored) &&
        !is_of_a_sibling(path, folder, ours))
      found[shared_ending(path, ours)].insert(path);
  }
  if (found.empty()) return std::nullopt;
  const std::set<fs::path>& best = found.rbegin()->second;
  if (best.size() == 1) return *best.begin();
  throw UsageError("both " + best.begin()->string() + " and " + best.rbegin()->string() +
                   " could be the old " + program.string() + ". Name one, or a smaller folder");
}

/// The top of the git checkout around the working directory, or else of ctest's project, or else
/// that directory.
fs::path checkout_here(const Options& options) {
  fs::path top = fs::current_path();
  std::error_code ignored;
  for (fs::path folder = top; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
    if (fs::equivalent(folder, options.project, ignored)) top = folder;
  }
  return top;
}

/// Also gives the options all that `old.variables` already holds.
void move_paths(const OldPaths& paths, Options& options, OldProgram& old) {
  Environment& given = options.settings.variables;
  Environment all = given;
  all.merge(inherited_environment());
  for (const auto& [name, value] : all) {
    if (name == "HOME" || name.starts_with("MUSTER_")) continue;
    if (std::string moved = paths.moved(value); moved != value)
      old.variables.emplace(name, std::move(moved));
  }
  for (const auto& [name, value] : old.variables) given[name] = value;
  for (std::string& word : options.arguments)
    word = old.arguments.emplace(word, paths.moved(word)).first->second;
}

/// Points the options at the old counterpart of a program. Returns why there is none, if so.
std::string aim_at_old(Options& options, const std::string& path, OldProgram& old) {
  if (options.only_old) return {};
  const std::string given = *options.against;
  std::error_code error;
  const bool is_folder = fs::is_directory(given, error);
  if (!is_folder && options.operands.size() > 1)
    throw UsageError("for several binaries, name the folder that holds the old ones");
  if (options.pytest && is_folder) {
    const fs::path ours = checkout_here(options);
    const fs::path theirs = fs::canonical(given);
    if (theirs == ours || theirs == fs::current_path())
      throw UsageError(given + " holds the new tests. Name the top of the old checkout");
    const fs::path folder = theirs / fs::current_path().lexically_relative(ours);
    if (!fs::is_directory(folder, error)) return "there is no folder " + folder.string();
    old.variables = {{"MUSTER_NEW_CHECKOUT", ours}, {"MUSTER_OLD_CHECKOUT", theirs}};
    if (!options.project.empty()) old.variables["MUSTER_MAY_ADD_PATHS"] = "1";
    move_paths(OldPaths::of_checkouts(ours, theirs), options, old);
    return {};
  }
  const auto program = is_folder ? namesake_in(given, path) : given;
  if (!program) {
    return given + " holds no program named " + fs::path(path).filename().string() +
           " that could be its old build";
  }
  const OldPaths paths = options.pytest ? OldPaths() : OldPaths::of_programs(path, *program);
  options.operands = {*program};
  options.python = *program;
  if (options.pytest) old.variables = {{"MUSTER_NEW_CHECKOUT", checkout_here(options)}};
  if (const fs::path folder = paths.folder_for(fs::current_path()); folder != fs::current_path()) {
    old.variables = {{start_folder_variable, folder}, {"PWD", folder}};
    options.operands = {fs::absolute(*program).lexically_normal()};
  }
  move_paths(paths, options, old);
  return {};
}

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
