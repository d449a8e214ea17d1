#pragma once

#include "core/model/report.hpp"
#include "reporters/console/console.hpp"

namespace muster {

/// In a GitHub Actions job, prints annotations and adds to the step's summary. It does nothing
/// elsewhere, or with MUSTER_GITHUB=off. Trouble goes to the console, and changes no verdict.
void tell_github_actions(const Report& report, Console& console);

}  // namespace muster
