#pragma once

// `muster report --latest`: what is known once failed tests have been run again.

#include <vector>

#include "harness/results/run_state.hpp"

namespace muster {

/// Whether `later` ran the same programs in the same way, and on the same kind of GPU.
bool continues(const Manifest& later, const Manifest& earlier);

/// One report for runs that continue each other, oldest first. A test has its last result, and its
/// earlier failures become failed attempts. A failure outside the tests is cleared only by a run
/// that repeats every test that could have caused it.
Report present_state(const std::vector<RunState>& runs);

}  // namespace muster
