#pragma once

#include <filesystem>
#include <string_view>

#include "core/model/report.hpp"
#include "reporters/console/console.hpp"

namespace muster {

/// In a GitHub Actions job, prints annotations and adds to the step's summary. It does nothing
/// elsewhere, or with MUSTER_GITHUB=off. Its errors are printed, and do not change the verdict.
void tell_github_actions(const Report& report, Console& console);

/// Appends all of `text` to a step's summary under a lock, or returns false if the file would grow
/// beyond `limit`. Throws MachineError.
bool append_to_summary(const std::filesystem::path& file, std::string_view text, std::size_t limit);

}  // namespace muster
