#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

/// The lines of saved terminal output, as printable ASCII, so that a message may quote them.
/// Takes UTF-8, UTF-16 and Latin-1, and any line ends. Escape codes and invisible characters go,
/// every kind of blank becomes a space, and any other character outside ASCII a question mark.
std::vector<std::string> plain_lines(std::string_view bytes);

}  // namespace muster
