#include "tests/campaign/routes/trial.hpp"

#include <algorithm>
#include <stdexcept>

namespace muster::campaign {
namespace {

std::optional<RouteFlaw> flaw_of(bool direct_green, const RouteResult& result, bool ran_all) {
  if (!result.green) {
    const bool has_reason = !direct_green || result.damage.must_be_red || result.refused_late_test;
    return has_reason ? std::nullopt : std::optional(RouteFlaw::false_red);
  }
  if (!direct_green) return RouteFlaw::false_green;
  if (result.damage.must_be_red) return RouteFlaw::missed_damage;
  if (result.ran_tests && !ran_all) return RouteFlaw::lost_test;
  return std::nullopt;
}

std::string describe(const Fault& fault) {
  std::string text = std::string("fault: ") + name_of(fault.kind) + " at " + name_of(fault.point) +
                     " of " + fault.subject + ", on rank";
  for (const int rank : fault.ranks) text += " " + std::to_string(rank);
  return text;
}

}  // namespace

RouteTrial run_route_trial(const Setup& setup, std::uint64_t seed) {
  Workspace workspace(setup, seed);
  // With the scenario's own numbers, the route would depend on the world size.
  Random random(~seed);
  for (const Fault& fault : workspace.scenario().faults) workspace.note(describe(fault));
  RouteTrial trial{.result = {.route = "unfinished"}};
  try {
    trial.direct_green = is_green(workspace.run_subject(direct_folder));
    const std::set<std::string> directly = workspace.take_tests_run();
    // Else a runner that fails whatever it is given would pass the campaign.
    if (workspace.scenario().faults.empty() && !trial.direct_green)
      throw std::runtime_error("the direct run is red without a fault");
    trial.result = take_route(workspace, random);
    const std::set<std::string> by_route = workspace.take_tests_run();
    trial.flaw =
        flaw_of(trial.direct_green, trial.result,
                std::includes(by_route.begin(), by_route.end(), directly.begin(), directly.end()));
  } catch (const std::runtime_error& error) {
    workspace.note(error.what());
    trial.flaw = RouteFlaw::no_verdict;
  }
  trial.transcript = workspace.transcript();
  return trial;
}

}  // namespace muster::campaign
