#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/model/report.hpp"

// The numbers, times and places that JUnit files hold as text.

namespace muster {

/// Empty unless the text is all digits and fits.
std::optional<int> whole_number(std::string_view text);

/// To the millisecond, the most that junit-10.xsd allows.
std::string junit_time(Seconds duration);

/// Reads "0.", "2,503.1" and "0,25". Any other text gives zero: no verdict depends on a time.
Seconds seconds_in(std::string_view text);

/// Reads GoogleTest's form of a message: a line "file:line", then the text.
std::optional<Note> located_note(std::string_view text);

}  // namespace muster
