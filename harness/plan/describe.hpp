#pragma once

#include <string>

#include "harness/plan/plan.hpp"

namespace muster {

/// What `muster plan` prints. GPUs are numbered as nvidia-smi numbers them.
std::string plan_text(const Plan& plan, const Machine& machine);
std::string plan_json(const Plan& plan, const Machine& machine);

}  // namespace muster
