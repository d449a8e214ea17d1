#pragma once

namespace muster {

inline constexpr const char* keeper_subcommand = "keep";

/// In a keeper's environment: the folder that its command starts in.
inline constexpr const char* start_folder_variable = "MUSTER_START_IN";

/// `muster keep background|graceful|terminal COMMAND...` runs the command and adopts its orphans.
/// When the command ends, or on SIGTERM, it kills every descendant and exits as the command did. It
/// signals only its own children, so a reused pid is never hit. `graceful` forwards SIGTERM first,
/// so that a launcher can release its resources. `words` starts at the mode.
[[noreturn]] void keep(char** words);

}  // namespace muster
