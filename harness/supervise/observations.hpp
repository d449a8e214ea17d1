#pragma once

// What the runner sees of a rank from outside. Unlike events, observations belong to no step, and
// reach the supervisor at once even where the rank has run ahead of its peers.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "harness/supervise/assignment.hpp"

namespace muster {
namespace seen {

struct Printed {
  std::string_view bytes;
};

/// It comes before the rank's event::Exited.
struct Ended {
  event::Exited exit;
  bool asked_for_abort = false;  ///< by MPI_Abort, as opposed to an error within MPI
  std::string loss;              ///< what became of its node or its agent, if that was lost
  Time at;                       ///< set by Observations::add
  /// How long before its end Open MPI announced that it would abort the job.
  std::optional<Time::duration> aborting_for;
  /// It was the last of ranks that all exited with code 0, and the launcher then failed.
  bool launcher_failed = false;
};

/// The launcher's own last messages, which concern all ranks.
struct LauncherOutput {
  std::string text;
};

}  // namespace seen

using Observation = std::variant<seen::Printed, seen::Ended, seen::LauncherOutput>;
using Endings = std::vector<std::optional<seen::Ended>>;  ///< by rank

/// The observations of one group so far.
class Observations {
 public:
  explicit Observations(int world_size) : output_(world_size), endings_(world_size) {}

  void add(int rank, Observation observation, Time now);
  void begin_step();

  /// The end of what the rank has printed, and the part of that since the step began.
  std::string_view output(int rank) const { return output_.at(rank).tail; }
  std::string_view output_in_step(int rank) const {
    return output(rank).substr(output_[rank].step_began);
  }
  const Endings& endings() const { return endings_; }
  const std::string& launcher_output() const { return launcher_output_; }

 private:
  struct Output {
    std::string tail;
    std::size_t step_began = 0;
  };

  std::vector<Output> output_;
  Endings endings_;
  std::string launcher_output_;
};

}  // namespace muster
