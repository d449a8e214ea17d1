#pragma once

namespace muster {

inline constexpr const char* keeper_subcommand = "keep";

/// `muster keep apart|terminal COMMAND...` runs the command and adopts its orphans. When the
/// command ends, or on SIGTERM, it kills every descendant, and then ends as the command did. It
/// signals only its own children, so it cannot hit a bystander. `words` starts at the mode.
[[noreturn]] void keep(char** words);

}  // namespace muster
