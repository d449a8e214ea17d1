#include <cstdlib>
#include <muster/muster.hpp>

MUSTER_NEEDS(Passes).label("quick");
TEST(Passes, GetsItsOptions) {
  EXPECT_EQ(muster::world().size(), 3);
  EXPECT_STREQ(std::getenv("GIVEN"), "a \"b\" ${c}");
}

TEST(Skips, First) { GTEST_SKIP(); }
TEST(Skips, Second) { GTEST_SKIP(); }

// CMake's own gtest_discover_tests would take this for a skip.
TEST(Fails, AndSaysSkipped) { EXPECT_EQ(muster::world().rank(), 0) << "[  SKIPPED ]"; }
