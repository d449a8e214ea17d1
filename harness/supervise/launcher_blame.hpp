#pragma once

// MPI and its launchers pass one rank's fault on to its peers, in ways that look like faults of
// their own. How and when each rank ended tells them apart.

#include <chrono>
#include <map>
#include <vector>

#include "harness/supervise/observations.hpp"

namespace muster {

/// Open MPI is told to wait this long before a rank aborts the job. The rank then says so in its
/// own output, and what caused the abort is well apart in time from what the abort causes.
inline constexpr std::chrono::seconds abort_delay{1};

/// Moves the blame in a step to the rank that the trouble began with. Returns how ranks really
/// ended, where their exits did not show it.
std::map<int, event::Exited::Way> blame_first_cause(std::vector<RankResult>& results,
                                                    const Endings& endings,
                                                    const Assignment& assignment);

/// Names each rank's node. A result that went wrong also gets the nodes and agents that were lost,
/// and the launcher's own messages if no rank can tell the cause.
void add_launcher_facts(std::vector<RankResult>& results, const Observations& observations,
                        const LauncherFacts& launcher);

}  // namespace muster
