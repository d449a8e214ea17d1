#pragma once

// The steps around a run that several subcommands share.

#include <filesystem>
#include <string>
#include <vector>

#include "core/model/report.hpp"
#include "harness/run/scheduler.hpp"
#include "harness/session/options.hpp"
#include "reporters/data/table.hpp"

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
  int world_size = 1;  ///< that the binaries were listed for
  /// Listings that failed on several ranks. They are reported only if the run passes otherwise.
  std::vector<Gap> failed_listings;
};

/// What reports call each of the operands.
std::vector<std::string> program_names(const Options& options);

/// Lists the binaries, in the world that they will run in on this machine, and selects their tests.
/// A command is its own one test. Throws UsageError.
Survey survey(const Options& options, const Machine& machine, Cluster* cluster);

/// Throws UsageError if a binary could not be listed.
void require_listings(const std::vector<Binary>& binaries);

/// `jobs` is how many groups it may put side by side. Throws UsageError.
Plan plan_for(const Options& options, const Survey& found, const Machine& machine, int jobs = 1);

/// Empty without --quarantine. Throws UsageError.
Quarantine quarantine_of(const Options& options);

/// Settles the debugger and the rerun command, and checks the options against the plan. Throws
/// UsageError. A wrapper or command is looked for only if `programs_are_here`, and not just on
/// other nodes.
Settings run_settings(const Options& options, const Work& work, bool programs_are_here);

/// With what is known of any command: version, command line, place and time.
Manifest basic_manifest(const Options& options);

/// Throws MachineError if it cannot be written.
void print(const std::string& text);

/// Writes a finished report's files, and tells the console and CI of all that did not pass.
void publish(const Report& report, const std::filesystem::path& folder, bool strict_junit,
             const std::vector<Table>& tables = {});

}  // namespace muster
