#pragma once

// Under --against: what the old build has in place of a path of the new one's. Kernels that it
// loaded from the new build would always pass against themselves.

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace muster {

/// Whether it lies in a CMake build folder that is apart from its sources.
bool is_built(const std::filesystem::path& path);

class OldPaths {
 public:
  static OldPaths of_checkouts(const std::filesystem::path& ours,
                               const std::filesystem::path& theirs);
  /// Goes by CMake's build and source folders, or else by where the two paths begin to differ.
  static OldPaths of_programs(const std::filesystem::path& ours,
                              const std::filesystem::path& theirs);

  /// The top of each tree, with that of its counterpart.
  const std::map<std::filesystem::path, std::filesystem::path>& tops() const { return tops_; }

  /// Nothing unless it lies in a new tree. It need not exist.
  std::optional<std::filesystem::path> counterpart(const std::filesystem::path& ours) const;

  /// If the old build lacks that, it is the nearest above it.
  std::filesystem::path folder_for(const std::filesystem::path& ours) const;

  /// Replaces the paths in a variable or argument.
  std::string moved(const std::string& text) const;

 private:
  void add(const std::filesystem::path& ours, const std::filesystem::path& theirs);
  void add_from_first_difference(std::filesystem::path ours, std::filesystem::path theirs);
  /// Nothing if both builds may use it, as they do data that only the new tree has.
  std::optional<std::filesystem::path> replacement(const std::filesystem::path& ours) const;
  std::string moved_word(const std::string& word) const;

  /// An old tree may lie within a new one, so it is listed as its own counterpart.
  std::map<std::filesystem::path, std::filesystem::path> tops_;
};

}  // namespace muster
