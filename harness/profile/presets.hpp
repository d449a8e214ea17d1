#pragma once

#include <string>
#include <vector>

#include "harness/profile/installed.hpp"

namespace muster::profile {

/// The rank's wrapper fills these in, in the tool's arguments but not in the rank's.
inline constexpr const char* capture_placeholder = "{capture}";
inline constexpr const char* address_placeholder = "{master_addr}";

struct RunFacts {
  bool linked = false;  ///< every program is linked with muster
  int lockstep_port = 0;
};

/// The tool's command, to put before the rank's. For the tracer it is just the library's path. An
/// option that --tool-arg gives replaces the preset one.
std::vector<std::string> tool_words(const ProfileOptions& options, const Installed& tool,
                                    const RunFacts& facts);

/// Whether the tool starts each rank several times.
bool restarts_ranks(const ProfileOptions& options);

}  // namespace muster::profile
