#pragma once

// What --against names for a program: which file, and how it is to be started.

#include <filesystem>
#include <string>

#include "harness/run/old_build.hpp"
#include "harness/session/options.hpp"

namespace muster {

/// Points the options at the old counterpart of a program. Returns why there is none, if so.
std::string aim_at_old(Options& options, const std::string& path, OldProgram& old);

/// The top of the git checkout around the folder, or else the project, or else the folder.
std::filesystem::path checkout_around(const std::filesystem::path& folder,
                                      const std::string& project = "");

}  // namespace muster
