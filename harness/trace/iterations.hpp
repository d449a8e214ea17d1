#pragma once

// From one rank's timelines to its typical iteration.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/recording.hpp"
#include "harness/trace/load.hpp"
#include "harness/trace/sequence.hpp"

namespace muster::tracing {

/// Patterns are a shell's, as "layer [5-7]", for a range's name or its whole path.
struct Choice {
  /// The range that is one iteration. Default: "iteration*" if there is one, else the whole trace.
  std::optional<std::string> iteration;
  std::vector<std::string> ranges;    ///< only kernels inside one of these; all if it is empty
  std::size_t warm_up = 0;            ///< iterations to drop
  std::optional<IterationSpan> span;  ///< the iterations to keep, of which the first are dropped
  /// A trace that has none of the ranges is taken whole, as a run of just those layers would be.
  bool ranges_optional = false;
};

struct Instance {
  std::size_t iteration = 0;
  const Operation* kernel = nullptr;
};

/// One kernel of the typical iteration.
struct Position {
  const Operation* kernel = nullptr;
  Name label;  ///< the path of its range, below the iteration
  std::vector<Instance> instances;
};

/// It points into the timelines that it was made from.
struct Typical {
  std::size_t iterations = 0;
  std::vector<Position> positions;  ///< as in the most common sequence of kernels
  std::vector<Position> strays;     ///< kernels of other iterations that have no place in that
  std::vector<std::string> notes;   ///< on what was taken that the user may not expect
};

/// Throws UsageError, which starts with `origin`, if the choice leaves no kernel.
Typical typical_iteration(const Timelines& timelines, const Choice& choice,
                          const std::string& origin);

/// Pairs up kernels of equal name and launch shape, in order. Layers look alike, so those whose
/// labels are equal too are paired first, and the rest only between them.
Pairs match_positions(const std::vector<Position>& a, const std::vector<Position>& b);

}  // namespace muster::tracing
