#pragma once

#include <vector>

#include "core/model/checklist.hpp"
#include "core/model/report.hpp"
#include "harness/session/options.hpp"

namespace muster {

/// Throws UsageError for options that --shake cannot go with.
void check_shaking(const Options& options);

/// For --rerun-failed: the settings that do all that `given` and each of `earlier` ask for. Throws
/// UsageError if there are none.
shake::Settings shaking_again(shake::Settings given, const std::vector<shake::Settings>& earlier);

/// Whether a variation has changed something in any test.
bool was_shaken(const Report& report);

/// After the run: a gap if --shake-replay changed nothing, which could pass for a fix.
std::vector<Gap> idle_replay(const Options& options, const Report& report);

}  // namespace muster
