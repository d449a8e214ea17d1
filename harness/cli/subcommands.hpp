#pragma once

#include "harness/cli/options.hpp"

namespace muster {

extern const Subcommand run_subcommand;
extern const Subcommand exec_subcommand;
extern const Subcommand plan_subcommand;
extern const Subcommand topology_subcommand;
extern const Subcommand merge_subcommand;
extern const Subcommand report_subcommand;
extern const Subcommand compare_subcommand;
extern const Subcommand profile_subcommand;
extern const Subcommand align_subcommand;
extern const Subcommand resource_spec_subcommand;
extern const Subcommand completion_subcommand;

/// Those above, in the order of the help.
const std::vector<const Subcommand*>& public_subcommands();

/// `muster ctest-entries SUITE|TEST|BINARY BINARY [OPTIONS]`, for muster_discover_tests.
extern const Subcommand ctest_entries_subcommand;

}  // namespace muster
