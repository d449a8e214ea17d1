#pragma once

#include <filesystem>

#include "harness/cli/options.hpp"

namespace muster {

/// Runs a subcommand that writes reports. Before anything else, a mistake in its options too, it
/// withdraws any earlier reports from where its own belong.
int give_verdict(const Subcommand& subcommand, const Options& options);

/// Writes a finished report's files, and tells the console and CI of all that did not pass.
void publish(const Report& report, const std::filesystem::path& folder, bool strict_junit);

}  // namespace muster
