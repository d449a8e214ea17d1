#pragma once

#include <filesystem>

namespace muster {

/// Writes a finished report's files, and tells the console and CI of all that did not pass.
void publish(const Report& report, const std::filesystem::path& folder, bool strict_junit);

}  // namespace muster
