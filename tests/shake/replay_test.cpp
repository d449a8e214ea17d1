// --shake-replay from end to end, on the stand-in driver.

#include "tests/shake/shake.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class ShakeReplay : public Shake, public WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(, ShakeReplay, Values("lucky", "lucky_plain"));

TEST_P(ShakeReplay, AReplayRunsTheEarlierTestsForOneThatNeedsThem) {
  ASSERT_EQ(run(GetParam(), "InOrder.*", {"--shake-replay=all.m"}, 1), 1);
  EXPECT_THAT(entry("InOrder.NeedsThat").message,
              AllOf(HasSubstr("allocation of 52 bytes"), ContainsRegex("the first is -?nan")));
  EXPECT_THAT(entry("InOrder.NeedsThat").rerun,
              AllOf(HasSubstr("InOrder.Prepares:"), HasSubstr("--shake-replay all.m")));
  const std::string skips_alone = "Company.Prepares:Company.RacesIfPrepared";
  EXPECT_EQ(run(GetParam(), skips_alone, {"--shake-replay=all.s1"}, 1), 1);
  EXPECT_NE(entry("Company.RacesIfPrepared").outcome, "passed");
  env["MENDED"] = "1";
  EXPECT_EQ(run(GetParam(), "InOrder.*", {"--shake-replay=all.m"}, 1), 0);
  EXPECT_THAT(listed("InOrder.NeedsThat", "tried"), ElementsAre("memory"));
  EXPECT_EQ(run(GetParam(), skips_alone, {"--shake-replay=all.s1"}, 1), 0);
  EXPECT_THAT(listed("Company.RacesIfPrepared", "tried"), ElementsAre("stream 1"));
}

TEST_P(ShakeReplay, AReplayThatHasFailedStaysRedWhateverTheNextRunsDo) {
  env["UNLUCKY"] = "x";
  for (const std::string test : {"Sly.RunsOnceAndSeesNaNOnce", "Sly.LeavesALockAtNaN"}) {
    ASSERT_EQ(run(GetParam(), test, {"--shake-replay=all.m", "--retries=1"}, 1), 1) << test;
    EXPECT_EQ(entry(test).outcome, "failed");
    EXPECT_THAT(entry(test).message, AnyOf(HasSubstr("bad luck"), HasSubstr("nan")));
  }
}

TEST_P(ShakeReplay, AReplayThatFailsOnlyOnceNamesNothing) {
  env["UNLUCKY"] = ".x";
  ASSERT_EQ(run(GetParam(), "Sly.IsUnlucky", {"--shake-replay=all.m"}, 1), 1);
  EXPECT_THAT(entry("Sly.IsUnlucky").message,
              AllOf(HasSubstr("cannot be narrowed"), Not(HasSubstr("NaN"))));
}

TEST_P(ShakeReplay, AReplayRaisesNoFalseAlarm) {
  for (const std::string token : {"all.e", "all.s1"}) {
    EXPECT_EQ(run(GetParam(), "Odd.*-*OnlyOnce", {"--shake-replay=" + token}, 1), 0) << token;
    EXPECT_THAT(listed("Odd.SharesMemory", "tried"), SizeIs(1));
    EXPECT_THAT(listed("Odd.RunsOncePerProcess", "tried"), SizeIs(1));
  }
  EXPECT_THAT(said, HasSubstr("even harmlessly"));
  EXPECT_EQ(run(GetParam(), "*AndCountsLaunches:*SharesMemory", {"--shake-replay=all.m"}, 1), 0);
}

TEST_F(Shake, AReplayThatChangesNothingIsRed) {
  env["MENDED"] = "1";
  EXPECT_EQ(run("lucky", "Lucky.MissesAWait", {"--shake-replay=0.s1.k2"}, 1), 0);
  for (const std::string token : {"all.s9", "all.s1.k99"}) {
    EXPECT_EQ(run("lucky", "Lucky.MissesAWait", {"--shake-replay=" + token}, 1), 1);
    EXPECT_THAT(said, HasSubstr(token + " changed nothing"));
  }
}

}  // namespace
}  // namespace muster::testing_support
