#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

/// The lines of saved terminal output, as printable ASCII, so that a message may quote them.
/// Escape codes and invisible characters are dropped. Any kind of blank becomes a space, and any
/// other character outside ASCII a question mark. Throws BadEncoding.
std::vector<std::string> plain_lines(std::string_view bytes);

}  // namespace muster
