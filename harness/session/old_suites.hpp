#pragma once

// Under --against: the suites of the old checkout's muster.toml, which may have measured more.

#include <filesystem>
#include <optional>
#include <vector>

#include "harness/session/suites.hpp"

namespace muster {

/// The counterpart of a muster.toml, in the checkout that is or holds the folder.
std::optional<std::filesystem::path> old_suite_file(const std::filesystem::path& ours,
                                                    const std::filesystem::path& folder);

/// Makes a suite of the old muster.toml run only what the new file has lost, as `gate` would.
Options as_old_suite(Options suite, const Options& gate, const std::filesystem::path& new_folder,
                     const std::filesystem::path& old_folder);

/// Call it once all suites are listed. An old suite of muster.toml keeps only the cases for which
/// no changed suite answers.
void pair_old_suites(std::vector<Suite>& suites);

}  // namespace muster
