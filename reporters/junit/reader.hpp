#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "core/model/report.hpp"

namespace muster {

inline constexpr std::size_t max_junit_bytes = std::size_t{256} << 20;
inline constexpr int max_junit_depth = 64;

/// Reads one rank's JUnit file, whether muster or another tool wrote it. A bad file gives a report
/// with `unreadable` set, never an exception.
RankReport read_junit(const std::filesystem::path& file);

/// The same for a file's bytes. Leaves `origin` empty.
RankReport parse_junit(std::string bytes);

}  // namespace muster
