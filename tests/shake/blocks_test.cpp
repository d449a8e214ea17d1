// The variation `blocks` from end to end, on the stand-in driver.

#include "tests/shake/shake.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class ShakeBlocks : public Shake {
 protected:
  int crowd(const std::string& test, const std::string& how = "--shake-only=blocks") {
    return run("lucky_plain", test, {how, "--timeout=10"}, 1);
  }
  void expect_whole(const std::string& test) const {
    EXPECT_THAT(listed(test, "tried"), ElementsAre("blocks"));
    EXPECT_THAT(listed(test, "left_out"), IsEmpty());
  }
  void expect_in_part(const std::string& test, const std::string& why) const {
    EXPECT_THAT(listed(test, "left_out"), ElementsAre(AllOf(HasSubstr("in part"), HasSubstr(why))));
  }
};

TEST_F(ShakeBlocks, NamesAKernelWhoseBlocksMustBeResidentTogether) {
  const std::string test = "Sly.TakesItsBlocksForResident";
  for (const char* binary : {"lucky", "lucky_plain"}) {
    env.erase("MENDED");
    ASSERT_EQ(run(binary, test, {"--shake-only=blocks"}, 1), 1);
    EXPECT_THAT(entry(test).message,
                AllOf(HasSubstr("room for only half of its blocks at once:\n  meet"),
                      HasSubstr("need a cooperative launch"), HasSubstr("--shake-replay 0.c.k2")));
    env["MENDED"] = "1";
    ASSERT_EQ(run(binary, test, {"--shake"}, 1), 0);
    EXPECT_THAT(listed(test, "tried"), Contains("blocks"));
  }
}

TEST_F(ShakeBlocks, AKernelThatIsOnlySlowWithLessRoomPasses) {
  for (const char* how : {"--shake-only=blocks", "--shake-replay=all.c"}) {
    ASSERT_EQ(crowd("Sly.NeedsItsCache", how), 0) << how;
    expect_whole("Sly.NeedsItsCache");
  }
}

TEST_F(ShakeBlocks, AKernelThatOutlastsItsTestIsNotJudgedByTheTestsTime) {
  ASSERT_EQ(crowd("Sly.DoesNotWaitForASlowKernel"), 0);
  expect_in_part("Sly.DoesNotWaitForASlowKernel", "does not wait");
}

TEST_F(ShakeBlocks, ALaunchThatWaitsForAnIdleGpuHasNotStoodStill) {
  ASSERT_EQ(crowd("Sly.GrowsItsStack"), 0);
  expect_whole("Sly.GrowsItsStack");
  env["HIDES_STACK"] = "1";
  ASSERT_EQ(crowd("Sly.GrowsItsStack"), 0);
  expect_in_part("Sly.GrowsItsStack", "idle GPU");
}

TEST_F(ShakeBlocks, AKernelWhoseFirstLaunchSetsPrintingUpHasNotStoodStill) {
  ASSERT_EQ(crowd("Sly.MayPrint"), 0);
  expect_whole("Sly.MayPrint");
}

TEST_F(ShakeBlocks, AKernelWithDynamicParallelismIsLeftAlone) {
  ASSERT_EQ(crowd("Sly.LaunchesFromAKernel"), 0);
  EXPECT_THAT(said, AllOf(HasSubstr("nothing could be shaken"), HasSubstr("dynamic parallelism")));
  env["MOOD"] = "nests";
  ASSERT_EQ(crowd("Sly.IsMoody"), 0);
  expect_in_part("Sly.IsMoody", "dynamic parallelism");
}

TEST_F(ShakeBlocks, AStreamThatIsHeldBackHoldsNoOther) {
  ASSERT_EQ(crowd("Sly.HoldsOneStreamBack"), 0);
  expect_in_part("Sly.HoldsOneStreamBack", "another stream");
}

TEST_F(ShakeBlocks, AKernelIsReachedBehindASlowOneOfAnotherStream) {
  const std::string test = "Sly.TakesBlocksForResidentOnItsSecondStream";
  ASSERT_EQ(crowd(test, "--shake-replay=all.c.d4000000"), 1);
  EXPECT_THAT(entry(test).message, HasSubstr("need a cooperative launch"));
}

}  // namespace
}  // namespace muster::testing_support
