// Outcome and blame where more than one thing goes wrong.

#include <gtest/gtest.h>

#include <csignal>

#include "tests/unit/supervise/one_test.hpp"

namespace muster {
namespace {

constexpr Seconds past_the_limit = OneTest::limit * 2;

TEST(FirstCause, ANonFatalFailureCancelsNothing) {
  OneTest test(2);
  test.expectation_fails({1});
  test.barrier({0, 1});
  test.finish({0, 1});
  EXPECT_FALSE(test.cancelled());
  EXPECT_EQ(test.verdict(), "failed, rank 1");
}

TEST(FirstCause, ARankThatFailsAndReturnsEarlyHasNotDiverged) {
  OneTest test(3);
  test.barrier({0, 2});
  test.expectation_fails({1});
  test.finish({1});
  test.release({0, 2});
  EXPECT_EQ(test.verdict(), "failed, rank 1");
}

TEST(FirstCause, NorHaveThePeersThatItLeavesInWaitsOfTheirOwnTimedOut) {
  OneTest test(3);
  test.expectation_fails({1});
  test.finish({1});
  test.wait(past_the_limit);
  EXPECT_EQ(test.verdict(), "failed, rank 1");
}

TEST(FirstCause, ARankThatFailsAfterADivergenceHasNoVoteInIt) {
  OneTest test(4);
  test.barrier({0, 3});
  test.finish({2});
  test.assertion_fails({1});
  test.finish({1});
  test.release({0, 3});
  EXPECT_EQ(test.verdict(), "diverged, rank 2");
}

TEST(FirstCause, ATimeOutSaysIfTheRanksWereStillMeeting) {
  for (const int seconds : {10, 59}) {
    OneTest test(2);
    test.wait(Seconds(seconds));
    test.barrier({0, 1, 0});
    test.wait(past_the_limit);
    EXPECT_EQ(test.verdict(), "timed_out, rank 1");
    EXPECT_EQ(test.cause().find("may be slow and not stuck") != std::string::npos, seconds == 59);
  }
}

TEST(FirstCause, APeerKilledAfterAnAssertionIsNotBlamed) {
  OneTest test(3);
  test.assertion_fails({1});
  test.finish({1});
  test.crash({0});
  test.wait(Seconds(20));
  EXPECT_EQ(test.verdict(), "failed, rank 1");
}

TEST(FirstCause, AllThatFailBeforeTheirReleaseAreBlamed) {
  OneTest test(4);
  test.assertion_fails({3, 0});
  test.expectation_fails({1});
  test.send({2}, event::Released{});
  test.assertion_fails({2});
  test.finish({0, 1, 2, 3});
  EXPECT_EQ(test.verdict(), "failed, ranks 0, 1, 3");
}

TEST(FirstCause, AFailureAndACrashElsewhereBlameBoth) {
  OneTest test(3);
  test.expectation_fails({0});
  test.crash({2});
  test.finish({0, 1});
  EXPECT_EQ(test.verdict(), "crashed, ranks 0, 2");
}

TEST(FirstCause, AlsoIfTheCrashIsHeardOfFirst) {
  OneTest test(3);
  test.crash({2});
  test.expectation_fails({0});
  test.finish({0, 1});
  EXPECT_EQ(test.verdict(), "crashed, ranks 0, 2");
}

TEST(FirstCause, ButACrashMayBreakItsPeersConnections) {
  OneTest test(2);
  test.crash({1});
  test.assertion_fails({0});
  test.finish({0});
  EXPECT_EQ(test.verdict(), "crashed, rank 1");
}

TEST(FirstCause, OrSpoilTheirGpuWork) {
  OneTest test(2, /*gpu=*/true);
  test.crash({1});
  test.expectation_fails({0});
  test.finish({0});
  EXPECT_EQ(test.verdict(), "crashed, rank 1");
}

TEST(FirstCause, OrTheirNcclCalls) {
  OneTest test(3);
  test.launch({0, 1, 2}, {NcclOperation::all_reduce});
  test.crash({2});
  test.assertion_fails({0});
  test.expectation_fails({1});
  test.finish({0, 1});
  EXPECT_EQ(test.verdict(), "crashed, rank 2");
}

TEST(FirstCause, AFailureAndAHangElsewhereBlameBoth) {
  OneTest test(3);
  test.expectation_fails({0});
  test.barrier({0, 1});
  test.wait(past_the_limit);
  EXPECT_EQ(test.verdict(), "timed_out, ranks 0, 2");
}

TEST(FirstCause, AlsoIfTheFailedRankFinishesAsAHealthyOneDoes) {
  OneTest test(3);
  test.expectation_fails({0});
  test.finish({0, 1});
  test.wait(past_the_limit);
  EXPECT_EQ(test.verdict(), "timed_out, ranks 0, 2");
}

TEST(FirstCause, ARankThatFailsAndThenCrashesHasCrashed) {
  OneTest test(2);
  test.expectation_fails({1});
  test.crash({1});
  test.finish({0});
  EXPECT_EQ(test.verdict(), "crashed, rank 1");
}

TEST(FirstCause, ACrashThatFollowsAReleaseIsNotBlamed) {
  OneTest test(2);
  test.barrier({0});
  test.crash({1});
  test.send({0}, event::Released{});
  test.crash({0});
  EXPECT_EQ(test.verdict(), "crashed, rank 1");
}

TEST(FirstCause, ALoneSkippersTearDownDoesNotPairWithItsPeersBody) {
  OneTest test(3);
  test.send({1}, event::Skipped{});
  test.barrier({1, 0, 2});
  EXPECT_TRUE(test.cancelled());
  test.release({0, 1, 2});
  EXPECT_EQ(test.verdict(), "diverged, rank 1");
}

TEST(FirstCause, NobodyIsBlamedIfAllHang) {
  OneTest test(2);
  test.wait(past_the_limit);
  EXPECT_EQ(test.verdict(), "timed_out");
}

TEST(FirstCause, FinishingAfterTheLimitDoesNotHideAHang) {
  OneTest test(2);
  test.finish({0});
  test.wait(OneTest::limit);
  test.finish({1});
  test.wait(past_the_limit);
  EXPECT_EQ(test.verdict(), "timed_out, rank 1");
}

TEST(FirstCause, OnlyTheRankToBlameHasItsLastOutputQuoted) {
  OneTest test(2);
  test.print(0, "waiting\n");
  test.print(1, "out of memory\n");
  test.barrier({0});
  test.crash({1});
  test.release({0});
  EXPECT_TRUE(test.notes(0).empty());
  EXPECT_EQ(test.notes(1).back().text, "last printed:\nout of memory");
}

using Way = event::Exited::Way;

/// The verdict once ranks 0, 1, ... have ended so, in that order.
std::string after_deaths(const std::vector<event::Exited>& exits, bool launched = true) {
  OneTest test(static_cast<int>(exits.size()), false, launched);
  for (int rank = 0; rank < std::ssize(exits); ++rank) {
    test.send({rank}, event::Disconnected{});
    test.send({rank}, exits[rank]);
  }
  return test.verdict();
}

TEST(FirstCause, RanksThatMpiOrTheLauncherEndAreNotBlamed) {
  const event::Exited code{.code = 1};
  const event::Exited signal{.signal = SIGSEGV};
  const event::Exited ended{.signal = SIGKILL, .way = Way::by_launcher};
  const event::Exited vanished{.signal = SIGKILL, .way = Way::vanished};
  const event::Exited lost{.signal = SIGKILL, .way = Way::node_lost};
  EXPECT_EQ(after_deaths({ended, code, signal}), "crashed, rank 2");
  EXPECT_EQ(after_deaths({ended, code, code, vanished}), "crashed, rank 1");
  EXPECT_EQ(after_deaths({vanished, vanished, code, ended}), "crashed, ranks 0, 1");
  EXPECT_EQ(after_deaths({code, lost, lost}), "crashed, ranks 1, 2");
  EXPECT_EQ(after_deaths({vanished, {.signal = SIGKILL, .way = Way::aborted}}), "crashed, rank 1");
  EXPECT_EQ(after_deaths({vanished, {.code = 1, .way = Way::aborted}}), "crashed, rank 0");
  EXPECT_EQ(after_deaths({vanished, vanished}), "crashed");
  EXPECT_EQ(after_deaths({ended, ended}), "crashed");
  EXPECT_EQ(after_deaths({code, code}, false), "crashed, ranks 0, 1");
}

}  // namespace
}  // namespace muster
