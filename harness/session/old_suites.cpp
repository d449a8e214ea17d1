#include "harness/session/old_suites.hpp"

#include <set>
#include <tuple>

#include "harness/launch/keeper.hpp"
#include "harness/session/old_program.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

/// Below the top of the old checkout, the likeliest first.
std::vector<fs::path> places_of(const fs::path& ours) {
  std::error_code ignored;
  const fs::path top = checkout_around(ours.parent_path());
  std::vector<fs::path> places = {ours.lexically_relative(top)};
  // Outside git, any folder above may be the top.
  for (fs::path above = top; !fs::exists(top / ".git", ignored) && above.has_relative_path();) {
    above = above.parent_path();
    places.insert(places.begin(), ours.lexically_relative(above));
  }
  // The change may have moved it from its usual place.
  if (!fs::exists(top / "muster.toml", ignored)) places.emplace_back("muster.toml");
  return places;
}

}  // namespace

std::optional<fs::path> old_suite_file(const fs::path& ours, const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) return std::nullopt;
  for (fs::path top = fs::canonical(folder); *ours.lexically_relative(top).begin() == "..";
       top = top.parent_path()) {
    for (const fs::path& place : places_of(ours)) {
      if (fs::exists(top / place, ignored)) return top / place;
    }
  }
  return std::nullopt;
}

Options as_old_suite(Options suite, const Options& gate, const fs::path& new_folder,
                     const fs::path& old_folder) {
  suite.only_old = true;
  suite.against = gate.against;
  suite.quarantine = gate.quarantine;
  suite.settings.axes.clear();
  suite.selection.is_part = suite.suite.value().is_narrowed = true;
  Environment& variables = suite.settings.variables;
  if (suite.pytest) {
    // The ranks go from the new file's folder to its counterpart.
    const fs::path top = checkout_around(new_folder);
    const fs::path old_top = checkout_around(old_folder);
    const bool is_in_place =
        new_folder.lexically_relative(top) == old_folder.lexically_relative(old_top);
    variables["MUSTER_NEW_CHECKOUT"] = is_in_place ? top : new_folder;
    variables["MUSTER_OLD_CHECKOUT"] = is_in_place ? old_top : old_folder;
    return suite;
  }
  variables[start_folder_variable] = variables["PWD"] = old_folder;
  for (std::string& program : suite.operands) program = (old_folder / program).lexically_normal();
  return suite;
}

void pair_old_suites(std::vector<Suite>& suites) {
  const auto key_of = [](const Suite& suite, const PlannedCase& one) {
    const std::string& path = suite.work.old_programs[one.binary].binary.path;
    const fs::path program = suite.options.pytest ? "pytest" : fs::weakly_canonical(path);
    return std::tuple(program, one.info.id.name, one.placement.world_size);
  };
  std::multiset<std::tuple<fs::path, std::string, int>> answered;
  for (const Suite& suite : suites) {
    const Options& options = suite.options;
    if (!options.against || !options.suite || !options.suite->has_changed) continue;
    for (const PlannedCase& one : plan_for(options, suite.found, suite.work.machine).cases) {
      if (!one.placement.skip) answered.insert(key_of(suite, one));
    }
    for (const PlannedCase& one : suite.old_only) answered.insert(key_of(suite, one));
  }
  for (Suite& suite : suites) {
    if (!suite.options.only_old) continue;
    std::erase_if(suite.old_only, [&](const PlannedCase& one) {
      return !answered.extract(key_of(suite, one)).empty();
    });
  }
}

}  // namespace muster
