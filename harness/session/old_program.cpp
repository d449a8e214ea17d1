#include "harness/session/old_program.hpp"

#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "core/model/error.hpp"
#include "harness/launch/keeper.hpp"
#include "harness/session/ctest/registrations.hpp"
#include "harness/session/old_libraries.hpp"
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

/// Also gives the options all that `old.variables` already holds.
void move_paths(const OldPaths& paths, Options& options, OldProgram& old) {
  Environment all = options.settings.variables;
  all.merge(inherited_environment());
  for (const auto& [name, value] : all) {
    if (name == "HOME" || name.starts_with("MUSTER_")) continue;
    if (std::string moved = paths.moved(value); moved != value)
      old.variables.emplace(name, std::move(moved));
  }
  for (const auto& [name, value] : old.variables) options.settings.variables[name] = value;
  for (const std::string& word : options.settings.wrapper) {
    const bool is_file =
        &word == options.settings.wrapper.data() && word.find('/') != std::string::npos;
    old.arguments.emplace(word, paths.moved(is_file ? fs::absolute(word).string() : word));
  }
  for (std::string& word : options.arguments)
    word = old.arguments.emplace(word, paths.moved(word)).first->second;
}

}  // namespace

fs::path checkout_around(const fs::path& folder, const std::string& project) {
  fs::path top = folder;
  std::error_code ignored;
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (fs::exists(above / ".git", ignored)) return above;
    if (fs::equivalent(above, project, ignored)) top = above;
  }
  return top;
}

std::string aim_at_old(Options& options, const std::string& path, OldProgram& old) {
  if (options.only_old) return {};
  const std::string given = *options.against;
  std::error_code error;
  const bool is_folder = fs::is_directory(given, error);
  if (!is_folder && options.operands.size() > 1)
    throw UsageError("for several binaries, name the folder that holds the old ones");
  if (options.pytest && is_folder) {
    const fs::path ours = checkout_around(fs::current_path(), options.project);
    const fs::path theirs = fs::canonical(given);
    if (theirs == ours || theirs == fs::current_path())
      throw UsageError(given + " holds the new tests. Name the top of the old checkout");
    const fs::path folder = theirs / fs::current_path().lexically_relative(ours);
    if (!fs::is_directory(folder, error)) return "there is no folder " + folder.string();
    old.variables = {{"MUSTER_NEW_CHECKOUT", ours}, {"MUSTER_OLD_CHECKOUT", theirs}};
    if (!options.project.empty() || (options.suite && options.suite->has_changed))
      old.variables["MUSTER_MAY_ADD_PATHS"] = "1";
    const OldPaths paths = OldPaths::of_checkouts(ours, theirs);
    move_paths(paths, options, old);
    old.mix_up_in = LibraryCheck(paths, true);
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
  if (options.pytest)
    old.variables = {{"MUSTER_NEW_CHECKOUT", checkout_around(fs::current_path(), options.project)}};
  if (const fs::path folder = paths.folder_for(fs::current_path()); folder != fs::current_path()) {
    old.variables = {{start_folder_variable, folder}, {"PWD", folder}};
    options.operands = {fs::absolute(*program).lexically_normal()};
  }
  move_paths(paths, options, old);
  if (!paths.tops().empty()) {
    old.mix_up_in = LibraryCheck(paths, false);
  } else if (!options.pytest) {
    const fs::path ours = fs::canonical(path);
    const fs::path build = build_around(ours);
    old.mix_up_in = [tree = build.empty() ? checkout_around(ours.parent_path())
                                          : build](const LoadedFiles& loaded) {
      return library_newer_than_old_program(loaded, tree);
    };
  }
  return {};
}

}  // namespace muster
