// The ring algorithm on the host, over World. It needs no GPU, and checks the shard layout, the
// closed form and the reference against one another.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include <muster/muster.hpp>

#include "kernels/collectives/reference.hpp"
#include "kernels/collectives/shard_layout.hpp"
#include "tests/kernels/closed_form.hpp"

namespace {

using Values = std::vector<std::int64_t>;

int rank_before(int steps) {
  const int size = muster::world().size();
  return (muster::world().rank() - steps % size + size) % size;
}

/// In each step a rank passes one shard on, and takes the one before it from the rank before it.
/// For the first lap it adds what it takes; for the second it keeps it as it is.
Values ring_all_reduce(Values values) {
  const int size = muster::world().size();
  const kernels::ShardLayout layout(values.size(), size);
  const auto shard = [&](int rank) { return values.data() + layout.offset(rank); };

  for (int step = 0; step < 2 * (size - 1); ++step) {
    const Values passed(shard(rank_before(step)), shard(rank_before(step)) + layout.shard_size());
    const Values taken = muster::world().all_gather(passed)[rank_before(1)];
    std::int64_t* const place = shard(rank_before(step + 1));
    if (step < size - 1) {
      std::transform(taken.begin(), taken.end(), place, place, std::plus<>());
    } else {
      std::copy(taken.begin(), taken.end(), place);
    }
  }
  return values;
}

TEST(AllReduceRing, EqualsTheClosedForm) {
  const std::size_t count = 300 * muster::world().size();
  EXPECT_EQ(ring_all_reduce(closed_form::input<std::int64_t>(count)),
            closed_form::sum<std::int64_t>(count));
}

TEST(AllReduceRing, EqualsTheReferenceOnRandomData) {
  std::mt19937_64 engine(muster::seed() + muster::world().rank());
  std::uniform_int_distribution<std::int64_t> values(-(1LL << 55), 1LL << 55);
  Values input(100 * muster::world().size());
  std::generate(input.begin(), input.end(), [&] { return values(engine); });

  const Values sum = ring_all_reduce(input);

  EXPECT_EQ(sum, kernels::reference_all_reduce(muster::world().all_gather(input)));
}

TEST(AllReduceRing, Sums1003ElementsOncePadded) {
  Values input = closed_form::input<std::int64_t>(1003);
  Values expected = closed_form::sum<std::int64_t>(1003);
  input.resize(kernels::padded_count(1003, muster::world().size()));
  expected.resize(input.size());

  EXPECT_EQ(ring_all_reduce(input), expected);
}

}  // namespace
