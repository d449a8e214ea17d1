#include "harness/cli/subcommands.hpp"
#include "harness/plan/describe.hpp"
#include "harness/session/launching.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/github/workflow_commands.hpp"

namespace muster {
namespace {

int plan(const Options& options) {
  const auto cluster = cluster_for(options);
  const Machine machine = find_machine(options, cluster.get());
  const Survey found = survey(options, machine, cluster.get());
  require_listings(found);
  const Plan plan = plan_for(options, found, machine);
  print(options.json ? json_without_commands(plan_json(plan, machine))
                     : without_commands(plan_text(plan, machine)));
  return 0;
}

}  // namespace

const Subcommand plan_subcommand = {
    "plan",
    "Show what would run where, and what would be skipped and why",
    "BINARY...",
    "It takes the options of `muster run`, so that one word turns a run into its plan.\n\n"
    "Example:\n"
    "  muster plan --topology dgx.txt build/kernel_tests",
    all_run_options | json_option,
    plan};

}  // namespace muster
