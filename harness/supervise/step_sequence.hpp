#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/supervise/assignment.hpp"

namespace muster {

struct PlannedStep {
  StepId id;
  std::optional<std::size_t> position;  ///< in the assignment's cases
  bool gpu = false;
};

/// What follows start-up, as settled from the tests that the ranks say they have.
struct StepSequence {
  /// Empty if the ranks would not run the same tests in the same order.
  std::vector<PlannedStep> steps;
  /// Assigned cases that not every rank has, by position, with their results.
  std::vector<std::pair<std::size_t, std::vector<RankResult>>> lacking;
  /// Tests that the listing lacked, and a disagreement on the order.
  std::vector<command::Entry> entries;
};

StepSequence make_step_sequence(const Assignment& assignment,
                            const std::vector<event::Registered>& ranks);

/// Makes `wanted` the step at `next`, if GoogleTest could go there: from a test to another of its
/// suite, or from a suite to another. Only linked ranks can tell their order beforehand.
void bring_forward(std::vector<PlannedStep>& steps, std::size_t next, const StepId& wanted);

/// The results of a case that no rank ran.
std::vector<RankResult> not_run(int world_size, const std::string& cause);

}  // namespace muster
