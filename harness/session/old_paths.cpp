#include "harness/session/old_paths.hpp"

#include <algorithm>
#include <string_view>

#include "harness/session/ctest/registrations.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

fs::path real(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

fs::path as_written(const fs::path& path) {
  return (fs::absolute(path) / "").lexically_normal().parent_path();
}

template <class Change>
std::string with_each_part(const std::string& text, std::string_view separators,
                           const Change& change) {
  std::string changed;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    changed += change(text.substr(at, end - at)) + text.substr(end, 1);
    at = end + 1;
  }
  return changed;
}

}  // namespace

bool is_built(const fs::path& path) {
  const fs::path build = build_around(as_written(path));
  std::error_code ignored;
  return !build.empty() && !fs::equivalent(build, sources_of(build), ignored);
}

OldPaths OldPaths::of_checkouts(const fs::path& ours, const fs::path& theirs) {
  OldPaths paths;
  paths.add(real(ours), real(theirs));
  return paths;
}

OldPaths OldPaths::of_programs(const fs::path& ours, const fs::path& theirs) {
  OldPaths paths;
  const fs::path our_build = build_around(real(ours));
  const fs::path their_build = build_around(real(theirs));
  if (our_build.empty() || their_build.empty() || our_build == their_build) {
    if (ours.filename() != theirs.filename()) return paths;
    paths.add_from_first_difference(as_written(ours), as_written(theirs));
    if (real(ours).filename() == real(theirs).filename())
      paths.add_from_first_difference(real(ours), real(theirs));
    return paths;
  }
  paths.add(our_build, their_build);
  const fs::path our_sources = sources_of(our_build);
  const fs::path their_sources = sources_of(their_build);
  if (std::error_code ignored;
      fs::exists(our_sources, ignored) && fs::exists(their_sources, ignored))
    paths.add_from_first_difference(real(our_sources), real(their_sources));
  return paths;
}

void OldPaths::add(const fs::path& ours, const fs::path& theirs) {
  if (ours == theirs) return;
  tops_.emplace(ours, theirs);
  tops_.emplace(theirs, theirs);
}

void OldPaths::add_from_first_difference(fs::path ours, fs::path theirs) {
  while (ours.has_filename() && ours.filename() == theirs.filename()) {
    ours = ours.parent_path();
    theirs = theirs.parent_path();
  }
  add(real(ours), real(theirs));
}

/// Links below a top keep their names, since libk.so may lead to another version in each tree.
std::optional<fs::path> OldPaths::counterpart(const fs::path& ours) const {
  for (const fs::path& path : {as_written(ours), real(ours)}) {
    for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
      const auto top = tops_.find(real(above));
      if (top == tops_.end()) continue;
      if (top->second == top->first) return std::nullopt;
      return above == path ? top->second : top->second / path.lexically_relative(above);
    }
  }
  return std::nullopt;
}

fs::path OldPaths::folder_for(const fs::path& ours) const {
  fs::path folder = counterpart(ours).value_or(ours);
  for (std::error_code ignored; !fs::is_directory(folder, ignored) && folder.has_relative_path();)
    folder = folder.parent_path();
  return folder;
}

std::optional<fs::path> OldPaths::replacement(const fs::path& ours) const {
  std::error_code ignored;
  const auto theirs = fs::exists(ours, ignored) ? counterpart(ours) : std::nullopt;
  if (!theirs || !(fs::exists(*theirs, ignored) || is_built(ours))) return std::nullopt;
  const bool leads_there = as_written(folder_for(fs::current_path()) / ours) == *theirs;
  return leads_there ? std::nullopt : theirs;
}

/// The path may follow a name or an option, as in --lib=path and -I/path.
std::string OldPaths::moved_word(const std::string& word) const {
  const std::size_t slash = word.find('/');
  const std::size_t value = word.rfind('=', slash) + 1;
  const std::size_t start = word[value] == '-' ? std::min(slash, word.size()) : value;
  const auto theirs = replacement(word.substr(start));
  if (!theirs) return word;
  return word.substr(0, start) + (word.ends_with('/') ? *theirs / "" : *theirs).string();
}

std::string OldPaths::moved(const std::string& text) const {
  const auto move_word = [this](const std::string& word) { return moved_word(word); };
  // A space may be part of a path, or lie between two.
  return with_each_part(text, ":;,", [&](const std::string& part) {
    const std::string whole = moved_word(part);
    return whole != part ? whole : with_each_part(part, " ", move_word);
  });
}

}  // namespace muster
