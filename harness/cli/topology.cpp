#include "harness/cli/subcommands.hpp"
#include "harness/session/launching.hpp"
#include "harness/session/preparation.hpp"
#include "harness/topology/describe.hpp"

namespace muster {
namespace {

int topology(const Options& options) {
  const Machine machine = find_machine(options, cluster_for(options).get());
  print(options.json ? topology_json(machine) : topology_text(machine));
  return 0;
}

}  // namespace

const Subcommand topology_subcommand = {
    "topology",
    "Show the GPUs and links that the runner sees",
    nullptr,
    "Example:\n"
    "  ssh dgx nvidia-smi topo -m | muster topology --topology /dev/stdin",
    machine_options | launcher_options | json_option,
    topology};

}  // namespace muster
