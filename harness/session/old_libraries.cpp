#include "harness/session/old_libraries.hpp"

#include <algorithm>

#include "core/text/phrases.hpp"
#include "harness/launch/elf_symbols.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

/// Without its version. Empty for other files, and for muster's own, which the runner chooses.
std::string library_name(const fs::path& file) {
  const std::string name = file.filename().string() + ".";
  const std::size_t end = name.rfind(".so.");
  return end == std::string::npos || name.starts_with("libmuster_") ? "" : name.substr(0, end);
}

/// Both builds share an environment's packages, though it may lie in a tree.
bool holds_no_build(const fs::path& folder) {
  std::error_code ignored;
  return folder.filename() == ".git" || folder.filename() == "site-packages" ||
         fs::exists(folder / "pyvenv.cfg", ignored) || fs::exists(folder / "conda-meta", ignored);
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

std::string LibraryCheck::fault_of(const fs::path& loaded) {
  auto [ours, theirs] = by_name_[library_name(loaded)];
  if (ours.empty() || theirs.contains(loaded)) return {};
  const auto code = hashes_of_code(loaded);
  const auto is_alike = [&](const fs::path& other) { return hashes_of_code(other) == code; };
  const auto source =
      ours.contains(loaded) ? ours.find(loaded) : std::ranges::find_if(ours, is_alike);
  if (source == ours.end()) return {};
  // The search follows no link to a folder.
  const fs::path own = paths_.counterpart(*source).value_or("");
  if (std::error_code ignored; fs::exists(own, ignored)) theirs.insert(own);
  if (std::ranges::any_of(theirs, is_alike)) return {};
  if (theirs.empty() && !may_be_unbuilt_ && !is_built(*source)) return {};
  return "the old build has loaded " + (*source == loaded ? "" : loaded.string() + ", a copy of ") +
         "the new build's " + source->string() +
         ". Build the old one in a folder of its own, leave it there, and let it load its own. "
         "If both are meant to use that library, give the old tree a link to it";
}

std::string LibraryCheck::operator()(const std::string& maps) {
  for (const std::string& line : split(maps, '\n')) {
    const fs::path loaded = line.substr(std::min(line.find('/'), line.size()));
    if (library_name(loaded).empty()) continue;
    if (faults_.empty()) search_trees();
    if (!faults_.contains(loaded)) faults_[loaded] = fault_of(loaded);
    if (!faults_[loaded].empty()) return faults_[loaded];
  }
  return {};
}

}  // namespace muster
