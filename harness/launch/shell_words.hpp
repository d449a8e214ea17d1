#pragma once

#include <string>
#include <vector>

namespace muster {

/// Splits text as a POSIX shell does, with quotes and backslashes but without expansion or
/// operators. Throws UsageError for an unclosed quote.
std::vector<std::string> read_words(const std::string& text);

}  // namespace muster
