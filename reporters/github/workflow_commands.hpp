#pragma once

#include <string>
#include <string_view>

#include "core/model/report.hpp"

// GitHub's runner obeys commands that it finds in a step's output: `::name::` at the start of a
// line, after any blanks, and `##[name]` anywhere in one.

namespace muster {

/// Printable lines, with a backslash in whatever the runner could take for a command, as in
/// `\::error::` and `##\[error]`. Doing it twice changes nothing.
std::string without_commands(std::string_view lines);

/// The same for any bytes, which are made printable first.
std::string harmless(std::string_view bytes);

/// The same for a pattern of GoogleTest's, which goes on matching what it did.
std::string harmless_filter(std::string_view filter);

/// The same for JSON, whose values stay what they are.
std::string json_without_commands(std::string_view json);

/// One command, as a line. The runner reads `properties` and `data` back as they are, but for a
/// backslash in `##\[`.
std::string workflow_command(std::string_view name, const Properties& properties,
                             std::string_view data);

}  // namespace muster
