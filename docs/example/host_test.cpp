#include <muster/muster.hpp>

TEST(Host, EveryRankHearsTheLast) {
  muster::World& world = muster::world();
  const int last = world.size() - 1;
  EXPECT_EQ(world.broadcast(world.rank(), last), last);
}
