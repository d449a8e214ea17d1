#pragma once

#include <chrono>
#include <optional>
#include <vector>

namespace muster {

struct DealtTest {
  bool disabled = false;
  std::optional<std::chrono::microseconds> duration;  ///< in an earlier run
};

/// The shard of each test, which is the same wherever it is worked out. Without any duration, tests
/// are dealt in turn, as by GoogleTest. Otherwise the longest goes first, to the shard that has the
/// least so far, and a new test counts as an average one. The first shard gets the disabled tests.
std::vector<int> deal_to_shards(const std::vector<DealtTest>& tests, int shard_count);

}  // namespace muster
