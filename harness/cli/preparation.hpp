#pragma once

// The steps before a run, which several subcommands share.

#include <string>
#include <vector>

#include "harness/cli/options.hpp"
#include "harness/run/agenda.hpp"

namespace muster {

class Cluster;

/// Probed or read from --topology, on each node if there is a cluster. Throws MachineError if it
/// has fewer GPUs than are required.
Machine whole_machine(const Options& options, Cluster* cluster = nullptr);

/// The part of that which ctest has allotted, if it has.
Machine find_machine(const Options& options, Cluster* cluster);

struct Survey {
  std::vector<Binary> binaries;
  Selection selection;
  SelectedTests selected;
};

/// Lists the binaries and selects their tests. It touches no GPU.
Survey survey(const Options& options, const std::vector<std::string>& paths);

/// Lists the plain binaries again, as the ranks that will run them, and selects anew.
void survey_in_world(const Options& options, const Machine& machine, Cluster* cluster,
                     Survey& found);

/// Throws UsageError.
Plan plan_for(const Options& options, const Survey& found, const Machine& machine);

/// With what is known of any command: version, command line, place and time.
Manifest basic_manifest(const Options& options);

/// A run as its journal tells it. Throws UsageError.
Ledger replay(const std::filesystem::path& folder);

/// Throws MachineError if it cannot be written.
void print(const std::string& text);

}  // namespace muster
