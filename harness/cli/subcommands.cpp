#include "harness/cli/subcommands.hpp"

namespace muster {

const std::vector<const Subcommand*>& public_subcommands() {
  static const std::vector<const Subcommand*> all = {
      &run_subcommand,   &exec_subcommand,          &plan_subcommand,      &topology_subcommand,
      &merge_subcommand, &report_subcommand,        &compare_subcommand,   &profile_subcommand,
      &align_subcommand, &resource_spec_subcommand, &completion_subcommand};
  return all;
}

}  // namespace muster
