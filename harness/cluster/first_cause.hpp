#pragma once

// MPI and its launchers pass one rank's fault on to its peers, in ways that look like faults of
// their own. What the ranks printed, and when they ended, tells them apart.

#include <optional>
#include <string>
#include <vector>

#include "core/model/event.hpp"
#include "core/model/report.hpp"

namespace muster {

/// How a launched rank ended, as far as the runner knows.
struct Ending {
  std::optional<event::Exited> exit;
  Seconds at{};  ///< when the runner heard of it, from any one moment
  std::string last_output;
};

/// Whether MPI has printed that this rank ends the job, on request or for an error.
bool tells_of_abort(const std::string& output);

/// Moves the blame in a step's results to the rank that the trouble began with. `strict_launcher`
/// is one that ends the job when a rank leaves MPI early, even with code 0.
void blame_first_cause(std::vector<RankResult>& results, const std::vector<Ending>& endings,
                       bool is_command, bool strict_launcher);

}  // namespace muster
