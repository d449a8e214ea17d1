#include "harness/plan/describe.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/launching.hpp"
#include "harness/session/suites.hpp"
#include "harness/topology/describe.hpp"
#include "reporters/github/workflow_commands.hpp"

namespace muster {

int show_topology(const Options& options) {
  const Machine machine = find_machine(options, cluster_for(options).get());
  print(options.json ? topology_json(machine) : topology_text(machine));
  return 0;
}

int show_plan(const Options& options) {
  PlannedRun run(options, {options});
  run.plan();
  const Work& work = run.suites.front().work;
  require_listings(work.binaries);
  const Plan& plan = work.plan;
  const Machine& machine = work.machine;
  print(options.json ? json_without_commands(plan_json(plan, machine))
                     : without_commands(plan_text(plan, machine)));
  return 0;
}

}  // namespace muster
