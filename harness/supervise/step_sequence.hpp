#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "harness/supervise/assignment.hpp"

namespace muster {

struct PlannedStep {
  StepId id;
  std::optional<std::size_t> position;  ///< in the assignment's cases
  bool gpu = false;
  std::optional<std::uint64_t> seed;  ///< of the round that it starts
};

/// What follows a start step, as settled from the tests that the ranks say they have. It ends with
/// the exit, or with the start of the next round.
struct StepSequence {
  /// Empty if the ranks would not run the same tests in the same order.
  std::vector<PlannedStep> steps;
  /// Assigned cases that not every rank has, by position, with their results.
  std::vector<std::pair<std::size_t, std::vector<RankResult>>> lacking;
  /// Tests that the listing lacked, and a disagreement on the order.
  std::vector<command::Entry> entries;
  std::size_t end = 0;  ///< the position after the round's last case
};

/// For the round whose cases begin at the position `first`.
StepSequence make_step_sequence(const Assignment& assignment, std::size_t first,
                                const std::vector<event::Registered>& ranks);

/// Only linked ranks report their order in advance, so the sequence follows the others. This makes
/// `wanted` the step at `next`, if it is another test of the same suite, or another suite.
void bring_forward(std::vector<PlannedStep>& steps, std::size_t next, const StepId& wanted);

}  // namespace muster
