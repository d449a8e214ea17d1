#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tests/campaign/routes/routes.hpp"

namespace muster::campaign {

enum class RouteFlaw {
  false_green,    ///< green where the direct run is red
  missed_damage,  ///< green although evidence was removed or doubled
  lost_test,      ///< green without a test that the direct run ran
  false_red,      ///< red with all its evidence where the direct run is green
  no_verdict,     ///< a command hung or crashed, or a run did not work as a run must
};

struct RouteTrial {
  bool direct_green = false;
  RouteResult result;
  std::optional<RouteFlaw> flaw;
  std::string transcript;
};

/// Runs this seed's scenario directly and then by another route, and compares the verdicts.
RouteTrial run_route_trial(const Setup& setup, std::uint64_t seed);

}  // namespace muster::campaign
