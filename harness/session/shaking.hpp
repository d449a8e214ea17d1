#pragma once

#include <vector>

#include "core/model/checklist.hpp"
#include "core/model/report.hpp"
#include "harness/session/options.hpp"

namespace muster {

/// Throws UsageError for options that --shake cannot go with.
void check_shaking(const Options& options);

/// After the run: a gap if --shake-replay changed nothing, which could pass for a fix.
std::vector<Gap> idle_replay(const Options& options, const Report& report);

}  // namespace muster
