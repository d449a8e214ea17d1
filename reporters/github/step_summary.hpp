#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

namespace muster {

/// GitHub drops the whole summary of a step if it is any larger.
inline constexpr std::size_t max_step_summary_bytes = 1 << 20;

/// Appends all of `text` to a step's summary, or returns false if the file would grow beyond
/// `limit`. Processes that do so side by side take turns. Throws MachineError.
bool append_to_summary(const std::filesystem::path& file, std::string_view text, std::size_t limit);

}  // namespace muster
