#pragma once

#include <string>
#include <vector>

#include "harness/gate/baseline.hpp"

namespace muster {

/// What `muster compare` finds of one measurement.
struct Finding {
  enum class Kind {
    same,
    faster,
    slower,
    unsure,  ///< beyond the tolerance, but one side has a single process, whose noise is unknown
    missing,
    added,
  };
  Kind kind = Kind::same;
  BaselineKey key;
  std::string measurement;
  Standing standing;

  bool fails() const { return kind == Kind::slower || kind == Kind::missing; }
};

/// Every entry of `base` for the machines of `now` is expected there. A run has each test at one
/// world size, so where `now_is_a_run` any size accounts for the others. `tolerance` is in percent.
std::vector<Finding> compare_baselines(const Baseline& base, const Baseline& now, bool now_is_a_run,
                                       double tolerance);

}  // namespace muster
