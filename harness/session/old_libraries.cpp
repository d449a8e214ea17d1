#include "harness/session/old_libraries.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <vector>

#include "core/text/phrases.hpp"
#include "harness/launch/elf_symbols.hpp"
#include "harness/session/ctest/registrations.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

/// Up to its first dot. Empty for other files, and for muster's own, which the runner chooses.
std::string library_name(const fs::path& file) {
  const std::string name = file.filename().string() + ".";
  const bool counts = name.find(".so.") != std::string::npos && !name.starts_with("libmuster_");
  return counts ? name.substr(0, name.find('.')) : "";
}

/// Both builds share an environment's packages, though it may lie in a tree.
bool holds_no_build(const fs::path& folder) {
  std::error_code ignored;
  return folder.filename() == ".git" || folder.filename() == "site-packages" ||
         fs::exists(folder / "pyvenv.cfg", ignored) || fs::exists(folder / "conda-meta", ignored);
}

std::vector<fs::path> files_in(const std::string& maps) {
  std::vector<fs::path> files;
  for (const std::string& line : split(maps, '\n')) {
    if (const std::size_t slash = line.find('/'); slash != std::string::npos)
      files.emplace_back(line.substr(slash));
  }
  return files;
}

/// The library itself, or one with the same code.
std::optional<fs::path> original_among(const std::set<fs::path>& files, const fs::path& library) {
  if (files.empty()) return std::nullopt;
  if (files.contains(library)) return library;
  const auto code = hashes_of_code(library);
  const auto alike = std::ranges::find(files, code, hashes_of_code);
  return alike == files.end() ? std::nullopt : std::optional(*alike);
}

/// A namesake alone shows too little: a tree may hold a mock of a system library.
bool was_installed_from(const fs::path& built, const fs::path& library) {
  std::ifstream manifest(build_around(built) / "install_manifest.txt");
  std::error_code ignored;
  for (std::string installed; std::getline(manifest, installed);) {
    if (fs::equivalent(installed, library, ignored)) return true;
  }
  return false;
}

std::string has_loaded(const std::string& who, const fs::path& loaded, const std::string& whose,
                       const fs::path& source) {
  return who + " has loaded " + (source == loaded ? "" : loaded.string() + ", a copy of ") + whose +
         " " + source.string() +
         ". Make each build in a folder of its own, leave it there, and let it load its own";
}

}  // namespace

void LibraryCheck::search_trees() {
  for (const auto& [top, its_counterpart] : paths_.tops()) {
    if (!top.has_relative_path()) continue;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(top, fs::directory_options::skip_permission_denied,
                                                error);
         !error && entry != end(entry); entry.increment(error)) {
      const fs::path& path = entry->path();
      if (std::error_code ignored; entry->is_directory(ignored)) {
        if (paths_.tops().contains(path) || holds_no_build(path)) entry.disable_recursion_pending();
      } else if (const std::string name = library_name(path); !name.empty()) {
        (top == its_counterpart ? by_name_[name].theirs : by_name_[name].ours).insert(path);
      }
    }
  }
}

std::string LibraryCheck::fault_of_old_build(const fs::path& loaded) {
  auto [ours, theirs] = by_name_[library_name(loaded)];
  if (theirs.contains(loaded)) return {};
  // The new sources may have been built outside their tree.
  if (is_built(loaded) && paths_.counterpart(sources_of(build_around(loaded)))) ours.insert(loaded);
  const auto source = original_among(ours, loaded);
  if (!source) return {};
  // The search follows no link to a folder.
  const fs::path own = paths_.counterpart(*source).value_or("");
  if (std::error_code ignored; fs::exists(own, ignored)) theirs = {own};
  if (original_among(theirs, loaded)) return {};
  if (theirs.empty() && !may_be_unbuilt_ && !is_built(*source)) return {};
  return has_loaded("the old build", loaded, "the new build's", *source) +
         ". If both are meant to use that library, give the old tree a link to it";
}

std::string LibraryCheck::fault_of_new_build(const fs::path& loaded) {
  const auto& [ours, theirs] = by_name_[library_name(loaded)];
  if (ours.empty() || original_among(ours, loaded)) return {};
  if (const auto source = original_among(theirs, loaded))
    return has_loaded("this build", loaded, "the old build's", *source);
  for (const Files* tree : {&ours, &theirs}) {
    for (const fs::path& built : *tree) {
      if (was_installed_from(built, loaded))
        return "this build has loaded " + loaded.string() + ", an outdated installation of " +
               built.string() + ". Let each build load its own";
    }
  }
  return {};
}

std::string LibraryCheck::operator()(const LoadedFiles& loaded) {
  for (const bool is_old : {true, false}) {
    for (const fs::path& file : files_in(is_old ? loaded.theirs : loaded.ours)) {
      if (library_name(file).empty()) continue;
      if (faults_.empty()) search_trees();
      const auto [entry, is_new] = faults_.try_emplace({is_old, file});
      if (is_new) entry->second = is_old ? fault_of_old_build(file) : fault_of_new_build(file);
      if (!entry->second.empty()) return entry->second;
    }
  }
  return {};
}

std::string library_newer_than_old_program(const LoadedFiles& loaded, const fs::path& tree) {
  const std::vector<fs::path> ours = files_in(loaded.ours);
  const std::vector<fs::path> theirs = files_in(loaded.theirs);
  // A program is mapped first. A script may start the new one with other variables.
  if (ours.empty() || theirs.empty() || ours.front() == theirs.front()) return {};
  for (const fs::path& file : theirs) {
    std::error_code ignored;
    if (!library_name(file).empty() && file.string().starts_with(tree.string() + "/") &&
        std::ranges::count(ours, file) > 0 &&
        fs::last_write_time(file, ignored) > fs::last_write_time(theirs.front(), ignored))
      return has_loaded("the old build", file, "the new build's", file);
  }
  return {};
}

}  // namespace muster
