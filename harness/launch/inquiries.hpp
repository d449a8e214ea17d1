#pragma once

// What the runner learns from child processes before it plans.

#include <optional>
#include <string>
#include <vector>

#include "core/model/listing.hpp"
#include "core/model/machine.hpp"
#include "harness/launch/capture.hpp"

namespace muster {

inline constexpr const char* probe_subcommand = "probe";

struct Listed {
  Listing listing;
  std::optional<Captured> failure;  ///< how the binary ended, if it gave no list
};

/// Throws UsageError.
void require_runnable(const std::string& path);

/// Throws UsageError for a binary that has no GoogleTest in it, or that calls muster from the wrong
/// main. `arguments` and `variables` are the user's, as they may decide which tests exist.
/// `filtered` says that the user's filter replaces any that the binary's main sets.
Listed list_binary(const std::string& path, const std::vector<std::string>& arguments,
                   const Environment& variables, bool filtered, int world_size, Seconds limit);

/// The tests that any rank of this world has, for a plain binary whose tests may depend on it.
/// Nothing if a rank gives no list.
std::optional<Listing> list_in_world(const std::string& path,
                                     const std::vector<std::string>& arguments,
                                     const Environment& variables, bool filtered,
                                     const WorldSetup& world, Seconds limit);

/// Throws MachineError if the probe fails or runs past the limit.
Machine probe_machine(Seconds limit);

/// HEAD of the git checkout around the working directory; empty if there is none.
std::string current_commit();

/// A path that is not looked up on PATH.
std::string as_command(const std::string& path);

}  // namespace muster
