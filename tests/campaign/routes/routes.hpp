#pragma once

// The ways to a verdict other than a direct run.

#include <string>

#include "tests/campaign/routes/damage.hpp"
#include "tests/campaign/routes/workspace.hpp"

namespace muster::campaign {

/// Where the direct run leaves its results, below the trial's folder.
inline constexpr const char* direct_folder = "runs-direct/run";

struct RouteResult {
  std::string route;
  Damage damage;
  bool green = false;
  bool ran_tests = true;  ///< false if it only read what the direct run left
  /// Whether a test came to exist after ctest had made its entries, and failed one by its name.
  bool refused_late_test = false;
};

/// Draws a route that suits the scenario and takes it, mostly with damage on the way.
RouteResult take_route(Workspace& workspace, Random& random);

}  // namespace muster::campaign
