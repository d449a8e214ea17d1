#include "harness/plan/shards.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <utility>

namespace muster {

std::vector<int> deal_to_shards(const std::vector<DealtTest>& tests, int shard_count) {
  using std::chrono::microseconds;
  std::vector<std::size_t> order;
  microseconds total{};
  long long known = 0;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    if (tests[i].disabled) continue;
    order.push_back(i);
    total += tests[i].duration.value_or(microseconds{});
    known += tests[i].duration ? 1 : 0;
  }
  // No test is free, or all the instant ones would go to one shard.
  constexpr microseconds overhead(100);
  const auto cost = [&, average = total / std::max(known, 1LL)](std::size_t i) {
    return tests[i].duration.value_or(average) + overhead;
  };
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return cost(a) > cost(b); });

  std::set<std::pair<microseconds, int>> loads;
  for (int shard = 0; shard < shard_count; ++shard) loads.emplace(0, shard);
  std::vector<int> shards(tests.size());
  for (const std::size_t i : order) {
    auto lightest = loads.extract(loads.begin());
    shards[i] = lightest.value().second;
    lightest.value().first += cost(i);
    loads.insert(std::move(lightest));
  }
  return shards;
}

}  // namespace muster
