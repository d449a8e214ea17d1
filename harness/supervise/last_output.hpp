#pragma once

// What a rank's own output adds to the message of a step that went wrong.

#include <optional>
#include <string_view>

#include "core/model/report.hpp"

namespace muster {

/// From GoogleTest's last "[ RUN      ]" line on; all of it if there is none.
std::string_view since_latest_test(std::string_view output);

/// The last lines, without GoogleTest's own.
std::optional<Note> last_printed(std::string_view output);

/// The first report of a sanitizer or of valgrind: its error line, top frames and any summary.
std::optional<Note> sanitizer_report(std::string_view output);

/// The remedy, if a rank that shares its GPU has said what programs say that expect their own.
std::optional<Note> advice_on_sharing(std::string_view said);

}  // namespace muster
