#pragma once

// What the facts mean. It does no I/O.

#include <string>
#include <vector>

#include "harness/doctor/facts.hpp"

namespace muster::doctor {

enum class Level {
  ok,
  absent,   ///< something that only some runs need
  warning,  ///< some tests will be skipped or may fail
  problem,  ///< the machine is unfit
};

struct Finding {
  Level level = Level::ok;
  std::string subject;
  std::string text;
  std::string remedy;
};

/// One rank for each card, or two that share the only one. Nothing without a GPU.
std::optional<Trial> trial_for(const Machine& machine);

std::vector<Finding> diagnose(const Facts& facts);

bool is_fit(const std::vector<Finding>& findings);

/// What `muster doctor` prints. Ends with a newline.
std::string findings_text(const std::vector<Finding>& findings);

}  // namespace muster::doctor
