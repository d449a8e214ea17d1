#pragma once

#include <string>
#include <vector>

namespace muster {

/// Words as a shell would cut them, with quotes and backslashes but no expansion.
std::vector<std::string> read_words(const std::string& text);

}  // namespace muster
