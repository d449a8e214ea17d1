#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace muster {

/// A call of muster_discover_tests or muster_discover_pytest in a build.
struct Registration {
  std::filesystem::path script;    ///< its copy of cmake/MusterEntries.cmake.in
  std::string made_in;             ///< the top of the build when it was configured
  std::string made_from;           ///< the top of its sources then
  std::filesystem::path found_in;  ///< the top of the build now
  std::string name;                ///< of its program's file. One for all pytest suites
  std::vector<std::string> words;  ///< its program, folder, options and properties
  std::set<std::string> labels;    ///< of those properties, and of its directory
};

/// The calls that the builds in an old folder and the new build do not have alike.
struct ChangedRegistrations {
  std::vector<Registration> gone;   ///< the old ones
  std::vector<Registration> heirs;  ///< the new ones that may run their tests
  /// What the property LABELS may have given to the tests of the one that asks.
  std::set<std::string> labels;
};

/// The top of CMake's build that holds the file. Empty if there is none.
std::filesystem::path build_around(const std::filesystem::path& file);

/// The top of its sources when it was configured.
std::string sources_of(const std::filesystem::path& build);

/// `discovery` is the file of one of the new build's registrations, which `has_no_entries` speaks
/// of.
ChangedRegistrations changed_registrations(const std::filesystem::path& old_folder,
                                           const std::filesystem::path& discovery,
                                           bool has_no_entries);

}  // namespace muster
