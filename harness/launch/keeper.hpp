#pragma once

namespace muster {

inline constexpr const char* keeper_subcommand = "keep";

/// `muster keep background|graceful|terminal COMMAND...` runs the command and adopts its orphans.
/// When the command ends, or on SIGTERM, it kills every descendant and exits as the command did. It
/// signals only its own children, so a reused pid is never hit. `graceful` forwards SIGTERM first,
/// so that a launcher can release its resources. `words` starts at the mode.
[[noreturn]] void keep(char** words);

}  // namespace muster
