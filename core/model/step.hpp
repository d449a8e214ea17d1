#pragma once

#include <cstdint>
#include <string>

namespace muster {

/// A rank's life is a series of steps. The ranks of a group enter each one together.
enum class StepKind : std::uint8_t {
  start,
  environment_set_up,
  suite_set_up,
  test,
  suite_tear_down,
  environment_tear_down,
  exit,
};

struct StepId {
  StepKind kind = StepKind::start;
  std::string subject;  ///< the test's full name, or the suite's
  bool operator==(const StepId&) const = default;

  /// A test's name, or that of the entry which a fault in this step gets.
  std::string name() const;
};

}  // namespace muster
