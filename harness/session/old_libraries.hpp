#pragma once

// Under --against: finds a library of one build's among those that the other has loaded, whatever
// way led there.

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "harness/gate/paired_gate.hpp"
#include "harness/session/old_paths.hpp"

namespace muster {

class LibraryCheck {
 public:
  /// The old tree of a program has been built, so a library that it lacks is a shared dependency.
  /// An old checkout may not have been.
  LibraryCheck(OldPaths paths, bool may_be_unbuilt)
      : paths_(std::move(paths)), may_be_unbuilt_(may_be_unbuilt) {}

  /// See OldProgram::mix_up_in.
  std::string operator()(const LoadedFiles& loaded);

 private:
  using Files = std::set<std::filesystem::path>;
  struct Namesakes {
    Files ours;
    Files theirs;
  };

  void search_trees();
  std::string fault_of_old_build(const std::filesystem::path& loaded);
  std::string fault_of_new_build(const std::filesystem::path& loaded);

  OldPaths paths_;
  bool may_be_unbuilt_;
  std::map<std::string, Namesakes> by_name_;  ///< filled when the first rank measures
  std::map<std::pair<bool, std::filesystem::path>, std::string>
      faults_;  ///< true for the old build
};

/// For an old program without a tree, as a copy is: says which library in the new tree both have
/// loaded, although it was made after that program. Empty if none.
std::string library_newer_than_old_program(const LoadedFiles& loaded,
                                           const std::filesystem::path& tree);

}  // namespace muster
