// Tests that hold GitHub's workflow commands wherever they can hold text.

#include <cstdlib>
#include <iostream>
#include <muster/muster.hpp>

namespace {

constexpr const char* commands =
    "\n::add-mask::a\n  ::stop-commands::b\nc\r::notice::d\ne ##[add-mask]f\n";

bool culprit() { return muster::world().rank() == 1; }

TEST(Quiet, Passes) { muster::world().barrier(); }

TEST(Loud, Prints) {
  std::cout << commands << std::flush;
  std::cerr << commands;
}

TEST(Loud, Skips) { GTEST_SKIP() << commands; }

TEST(Loud, Fails) {
  EXPECT_FALSE(culprit()) << commands;  // the failing line
}

TEST(Loud, Crashes) {  // the crashing test
  std::cerr << commands;
  if (culprit()) std::abort();  // the crashing line
}

class Named : public testing::Test {
  void TestBody() override { EXPECT_FALSE(culprit()); }  // the line of the named test
};

MUSTER_NEEDS_MATCHING("*group*").label("##[group]label");
const testing::TestInfo* const named =
    testing::RegisterTest("Named", "##[group]name", nullptr, nullptr, __FILE__, __LINE__,
                          []() -> Named* { return new Named; });

}  // namespace
