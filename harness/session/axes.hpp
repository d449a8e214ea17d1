#pragma once

// What --axis means for a run's tests and for its baseline.

#include "harness/session/suites.hpp"
#include "reporters/console/console.hpp"

namespace muster {

/// Gives the selected tests' axes their overridden values. Throws UsageError for a value that an
/// axis does not take, and for an override that no selected test has an axis for.
void override_axes(PlannedRun& run);

/// Notes each case's axes for the reports. Takes the points that it will not sweep out of the
/// gate's baseline, and notes those too.
void settle_axes(Work& work, GateSettings& gate);

/// Names those points.
void tell_of_points_left_out(const Work& work, Console& console);

}  // namespace muster
