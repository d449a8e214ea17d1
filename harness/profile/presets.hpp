#pragma once

#include <string>
#include <vector>

#include "harness/profile/installed.hpp"

namespace muster::profile {

/// These are filled in where the rank starts, in the tool's words alone.
inline constexpr const char* capture_placeholder = "{capture}";
inline constexpr const char* address_placeholder = "{master_addr}";

struct Occasion {
  bool linked = false;  ///< every program is linked with muster
  int lockstep_port = 0;
};

/// What stands before a rank's command. For the tracer, which is no program, it is the library. An
/// option that --tool-arg gives replaces the preset one.
std::vector<std::string> tool_words(const ProfileOptions& options, const Installed& tool,
                                    const Occasion& occasion);

/// Whether the tool starts each rank several times.
bool restarts_ranks(const ProfileOptions& options);

}  // namespace muster::profile
