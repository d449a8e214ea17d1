#pragma once

namespace muster {

inline constexpr const char* keeper_subcommand = "keep";

/// `muster keep apart|gentle|terminal COMMAND...` runs the command and adopts its orphans. When the
/// command ends, or on SIGTERM, it kills every descendant, and then ends as the command did. It
/// signals only its own children, so it cannot hit a bystander. `gentle` passes SIGTERM on first,
/// for a launcher to release what it holds. `words` starts at the mode.
[[noreturn]] void keep(char** words);

}  // namespace muster
