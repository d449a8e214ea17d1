#pragma once

#include "harness/cli/options.hpp"

namespace muster {

/// Runs a subcommand that writes reports. Before anything else, a mistake in its options too, it
/// withdraws any earlier reports from where its own belong.
int give_verdict(const Subcommand& subcommand, const Options& options);

}  // namespace muster
