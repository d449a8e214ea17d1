#include "harness/session/old_program.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/capture.hpp"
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

Environment all_variables(const Options& options) {
  Environment all = options.settings.variables;
  all.merge(inherited_environment());
  return all;
}

/// Also gives the options all that `old.variables` already holds.
void move_paths(const OldPaths& paths, Options& options, OldProgram& old) {
  for (const auto& [name, value] : all_variables(options)) {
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

bool have_equal_bytes(const fs::path& one, const fs::path& other) {
  using Bytes = std::istreambuf_iterator<char>;
  std::ifstream first(one, std::ios::binary);
  std::ifstream second(other, std::ios::binary);
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

/// A build that was copied or moved keeps its RPATH, which may now lead to the new one.
void refuse_new_libraries(const OldPaths& paths, const Options& options) {
  const std::string& program = options.operands.front();
  // A static program ignores the variable.
  const Captured loaded =
      capture({"/bin/sh", "-c", R"(LD_TRACE_LOADED_OBJECTS=1 exec "$0" --gtest_list_tests >&3)",
               as_command(program)},
              all_variables(options), Seconds(60));
  for (const std::string& line : split(loaded.channel, '\n')) {
    const std::size_t arrow = line.find(" => /");
    if (arrow == std::string::npos) continue;
    const fs::path library = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
    if (const auto own = paths.replacement(library); own && !have_equal_bytes(library, *own)) {
      throw UsageError(program + " would load the new build's " + library.string() +
                       ". Build it in a folder of its own, and leave it there");
    }
  }
}

}  // namespace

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
  if (paths.has_trees()) refuse_new_libraries(paths, options);
  return {};
}

}  // namespace muster
