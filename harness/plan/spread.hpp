#pragma once

#include <vector>

#include "harness/plan/plan.hpp"

namespace muster {

/// Deals cases that need only part of the machine out over disjoint sets of GPUs, at most
/// `most_sets` for each kind of case, so that their groups can run side by side. A case stays on
/// the GPU model that it was placed on, since baselines are keyed by it. Cases without NVLink keep
/// off the GPUs of those with it, unless that would cost them more than half of their sets.
void spread(std::vector<PlannedCase>& cases, const Machine& machine, Placer& placer, int most_sets);

}  // namespace muster
