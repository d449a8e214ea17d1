#include "harness/plan/describe.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/launching.hpp"
#include "harness/session/preparation.hpp"
#include "harness/topology/describe.hpp"
#include "reporters/github/workflow_commands.hpp"

namespace muster {

int show_topology(const Options& options) {
  const Machine machine = find_machine(options, cluster_for(options).get());
  print(options.json ? topology_json(machine) : topology_text(machine));
  return 0;
}

int show_plan(const Options& options) {
  const auto cluster = cluster_for(options);
  const Machine machine = find_machine(options, cluster.get());
  const Survey found = survey(options, machine, cluster.get());
  require_listings(found);
  const Plan plan = plan_for(options, found, machine);
  print(options.json ? json_without_commands(plan_json(plan, machine))
                     : without_commands(plan_text(plan, machine)));
  return 0;
}

}  // namespace muster
