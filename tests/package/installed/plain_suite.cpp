// A suite that knows nothing of muster, for ci/check-install.sh.

#include <gtest/gtest.h>

#include <cstdlib>

TEST(Plain, HasAWorld) { EXPECT_STREQ(std::getenv("WORLD_SIZE"), "4"); }

TEST(Plain, AbortsOnRankOne) {
  const char* rank = std::getenv("RANK");
  if (rank != nullptr && *rank == '1') std::abort();
}
