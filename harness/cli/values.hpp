#pragma once

// Readers of option values. Each throws UsageError with what the option takes.

#include <string>

#include "harness/run/settings.hpp"

namespace muster {

int read_count(const std::string& text, int least, int most);
double read_amount(const std::string& text);

/// "all", or a list such as "0,2-3".
RankSet read_ranks(const std::string& text);

/// With or without its sign.
double read_percent(const std::string& text);
std::string not_empty(const std::string& text);

}  // namespace muster
