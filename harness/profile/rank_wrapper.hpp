#pragma once

// `muster profile-rank`, the wrapper that starts one rank under the tool, on that rank's machine.

#include <string>
#include <vector>

#include "harness/profile/options.hpp"

namespace muster::profile {

inline constexpr const char* rank_subcommand = "profile-rank";

/// The words for --wrap.
std::vector<std::string> wrapper_for(const ProfileOptions& options,
                                     const std::vector<std::string>& tool_words);

/// Takes the words after the subcommand. Returns only under the sanitizer, with the exit code.
int wrap_rank(const std::vector<std::string>& words);

}  // namespace muster::profile
