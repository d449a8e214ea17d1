#pragma once

#include "harness/cli/options.hpp"

namespace muster {

/// In the order of the help.
const std::vector<Subcommand>& public_subcommands();

/// `muster ctest-entries SUITE|TEST|BINARY BINARY [OPTIONS]`, for muster_discover_tests.
extern const Subcommand ctest_entries_subcommand;

int print_completion(const Options& options);

}  // namespace muster
