#include "kernels/collectives/shard_layout.hpp"

#include <stdexcept>

#include <muster/muster.hpp>

namespace {

using kernels::padded_count;
using kernels::ShardLayout;

TEST(AllReduceShards, PaddingRoundsUpToAMultipleOfTheWorldSize) {
  EXPECT_EQ(padded_count(1003, 1), 1003U);
  EXPECT_EQ(padded_count(1003, 3), 1005U);
  EXPECT_EQ(padded_count(1003, 8), 1008U);
  EXPECT_EQ(padded_count(1008, 8), 1008U);
  EXPECT_EQ(padded_count(0, 8), 0U);
}

TEST(AllReduceShards, TheRanksShardsTileTheArray) {
  muster::World& world = muster::world();
  const std::size_t count = padded_count(1003, world.size());
  const ShardLayout layout(count, world.size());

  std::size_t covered = 0;
  for (const std::size_t offset : world.all_gather(layout.offset(world.rank()))) {
    EXPECT_EQ(offset, covered);
    covered += layout.shard_size();
  }
  EXPECT_EQ(covered, count);
}

TEST(AllReduceShards, AnUnpaddedCountIsRefused) {
  EXPECT_THAT([] { return ShardLayout(1003, 8); },
              testing::ThrowsMessage<std::invalid_argument>(
                  "1003 elements do not divide among 8 ranks; pad them to 1008"));
}

TEST(AllReduceShards, AnEmptyWorldOrARankOutsideItIsRefused) {
  EXPECT_THROW(ShardLayout(8, 0), std::invalid_argument);
  EXPECT_THROW(ShardLayout(8, 4).offset(4), std::out_of_range);
  EXPECT_THROW(ShardLayout(8, 4).offset(-1), std::out_of_range);
}

}  // namespace
