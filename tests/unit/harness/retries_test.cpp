#include "harness/run/retries.hpp"

#include <gmock/gmock.h>

#include "harness/run/rechecks.hpp"

namespace muster::retries_test {
namespace {

using namespace testing;
using Next = Retries::Next;

TEST(Retries, EachCaseHasItsOwnAndThenFails) {
  Retries retries(2, false);
  EXPECT_EQ(retries.conclude(0, Outcome::failed), Next::retry);
  EXPECT_EQ(retries.conclude(0, Outcome::crashed), Next::retry);
  EXPECT_FALSE(retries.any_left(0));
  EXPECT_EQ(retries.conclude(0, Outcome::timed_out), Next::failed);
  EXPECT_EQ(retries.conclude(1, Outcome::diverged), Next::retry);
  EXPECT_EQ(retries.used(1), 1);
}

TEST(Retries, ACaseThatDidNotRunFailsTheRunWithoutOne) {
  Retries retries(2, false);
  EXPECT_EQ(retries.conclude(0, Outcome::not_run), Next::fails_run);
  EXPECT_EQ(retries.conclude(1, Outcome::skipped), Next::done);
}

TEST(Retries, OnlyAPassClearsAFailure) {
  const auto after_failure = [](Outcome outcome, bool fail_on_flaky) {
    Retries retries(1, fail_on_flaky);
    retries.conclude(0, Outcome::failed);
    return retries.conclude(0, outcome);
  };
  EXPECT_EQ(after_failure(Outcome::passed, false), Next::done);
  EXPECT_EQ(after_failure(Outcome::passed, true), Next::fails_run);
  EXPECT_EQ(after_failure(Outcome::skipped, false), Next::failed);
  EXPECT_EQ(after_failure(Outcome::not_run, false), Next::failed);
}

TEST(Rechecks, TestsThatPassedBeforeAFailureEndedTheirGroupRunAgain) {
  Rechecks rechecks;
  const Job job{{{3}}, {{0, 0}, {1, 0}}};
  rechecks.passed(job, {0, 0});
  rechecks.failed(job);
  rechecks.ended(job);
  const std::vector<Job> due = rechecks.take_due();
  ASSERT_THAT(due, SizeIs(1));
  EXPECT_THAT(due[0].lease.gpus, ElementsAre(3));
  EXPECT_THAT(due[0].attempts, ElementsAre(Attempt{0, 1}));
  EXPECT_TRUE(rechecks.conclude({0, 1}));
  EXPECT_FALSE(rechecks.conclude({1, 1}));
  EXPECT_THAT(rechecks.take_due(), IsEmpty());
}

TEST(Rechecks, NoneIsDueIfTheGroupReachedItsExitOrNoRetryFollows) {
  for (const bool reached_exit : {true, false}) {
    Rechecks rechecks;
    const Job job;
    rechecks.passed(job, {0, 0});
    if (reached_exit) {
      rechecks.failed(job);
      rechecks.reached_exit(job);
    }
    rechecks.ended(job);
    EXPECT_THAT(rechecks.take_due(), IsEmpty()) << reached_exit;
  }
}

}  // namespace
}  // namespace muster::retries_test
