#pragma once

// Under --against: finds a library of the new build's among those that an old rank has loaded,
// whatever way led there.

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "harness/session/old_paths.hpp"

namespace muster {

class LibraryCheck {
 public:
  /// The old tree of a program has been built, so a library that it lacks is a shared dependency.
  /// An old checkout may not have been.
  LibraryCheck(OldPaths paths, bool may_be_unbuilt)
      : paths_(std::move(paths)), may_be_unbuilt_(may_be_unbuilt) {}

  /// See OldProgram::new_code_in.
  std::string operator()(const std::string& maps);

 private:
  using Files = std::set<std::filesystem::path>;
  struct Namesakes {
    Files ours;
    Files theirs;
  };

  void search_trees();
  std::string fault_of(const std::filesystem::path& loaded);

  OldPaths paths_;
  bool may_be_unbuilt_;
  std::map<std::string, Namesakes> by_name_;  ///< filled when the first rank measures
  std::map<std::filesystem::path, std::string> faults_;
};

}  // namespace muster
