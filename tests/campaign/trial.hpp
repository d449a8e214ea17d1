#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/campaign/oracle.hpp"

namespace muster::campaign {

struct Trial {
  std::vector<Fault> fired;
  std::size_t test_count = 0;
  std::vector<Complaint> complaints;
  std::string output;  ///< the runner's
};

/// Runs the subject under the runner with this seed's scenario, and judges what comes of it.
Trial run_trial(std::uint64_t seed, Build build);

}  // namespace muster::campaign
