// muster report --latest, and the reruns that it sums up.

#include "tests/end_to_end/looping_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Latest : public LoopingRun {
 protected:
  int add_run(Words options = {}) {
    options.insert(options.end(), {program("looping"), "--output-root=runs"});
    return muster("run", options);
  }
  int latest() { return muster("report", {"runs", "--latest", "-o", out}); }
};

TEST_F(Latest, AnEarlierFailureBecomesAFailedAttempt) {
  env["FAILS"] = "T1 T2";
  EXPECT_EQ(add_run(), 1);
  env["FAILS"] = "T2";
  EXPECT_EQ(add_run({"--rerun-failed"}), 1);
  EXPECT_EQ(latest(), 1);
  env["FAILS"] = "";
  EXPECT_EQ(add_run({"--rerun-failed"}), 0);
  EXPECT_EQ(latest(), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T0", "passed"}, {"S0.T1", "flaky"}, {"S0.T2", "flaky"}}));
  EXPECT_THAT(entry("S0.T2").message, HasSubstr("attempt 2 failed on rank 1"));
  EXPECT_EQ(muster("report", {"runs", "-o", out}), 1) << "without --latest, every run counts";
  env["FAILS"] = "T0";
  EXPECT_EQ(add_run(), 1);
  EXPECT_EQ(latest(), 1);
}

TEST_F(Latest, OnlyAPassOfTheSameTestInTheSameSettingClearsIt) {
  env["FAILS"] = "T1";
  EXPECT_EQ(add_run(), 1);
  env["FAILS"] = "";
  for (const char* option : {"--gtest_filter=*T0", "--ranks=3", "--env=A=b"}) {
    EXPECT_EQ(add_run({option}), 0);
    EXPECT_EQ(latest(), 1) << option;
  }
  env["SKIPS"] = "T1";
  EXPECT_EQ(add_run(), 0);
  EXPECT_EQ(latest(), 1);
}

TEST_F(Latest, ARunThatPassesDoesNotEraseAFlakeThatThePolicyForbids) {
  const Words command = {"--retries=1", "--output-root=runs",          "--", "sh",
                         "-c",          "test -e seen || ! touch seen"};
  Words strict = {"-n1", "--fail-on-flaky"};
  strict.insert(strict.end(), command.begin(), command.end());
  EXPECT_EQ(muster("exec", strict), 1);
  strict.erase(strict.begin() + 1);
  EXPECT_EQ(muster("exec", strict), 0);
  EXPECT_EQ(latest(), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"exec.sh", "flaky"}}));
}

TEST_F(Latest, AFaultOutsideTheTestsNeedsThemAllAgain) {
  env["LEAKS"] = "T1";
  EXPECT_EQ(add_run(), 1);
  EXPECT_EQ(add_run({"--gtest_filter=*T0"}), 0);
  EXPECT_EQ(latest(), 1);
  env["LEAKS"] = "";
  EXPECT_EQ(add_run(), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_F(Latest, AFaultOutsideTheTestsOutlastsRerunsThatDoNotCheckIt) {
  env["LEAKS"] = "T1";
  ASSERT_EQ(add_run(), 1);
  const auto expect_found_again = [&] {
    EXPECT_EQ(latest(), 1);
    EXPECT_EQ(add_run({"--rerun-failed"}), 1);
    EXPECT_THAT(said, HasSubstr("4 tests: 3 passed, 1 failed"));
  };
  EXPECT_EQ(add_run({"--rerun-failed", "--gtest_filter=*T0"}), 0);
  expect_found_again();
  for (const auto& [name, test] : {std::pair{"SKIPS", "T1"}, {"CRASHES", "T2"}, {"COUNT", "1"}}) {
    SCOPED_TRACE(name);
    env[name] = test;
    EXPECT_EQ(add_run({"--rerun-failed"}), 1);
    env[name] = "";
    expect_found_again();
  }
  env["CRASHES"] = "T2";
  EXPECT_EQ(add_run({"--rerun-failed"}), 1);
  env["CRASHES"] = "";
  EXPECT_EQ(add_run({"--gtest_filter=*T2"}), 0);
  EXPECT_EQ(latest(), 1);
  env["LEAKS"] = "";
  EXPECT_EQ(add_run(), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_F(Latest, AFailureThatARerunCouldNotCheckIsClearedByALaterOne) {
  env["FAILS"] = "T1";
  ASSERT_EQ(add_run(), 1);
  env["SKIPS"] = "T1";
  env["FAILS"] = "";
  for (int again = 0; again < 3; ++again) {
    EXPECT_EQ(add_run({"--rerun-failed"}), 1);
    EXPECT_THAT(said, HasSubstr("2 tests: "));
  }
  env["SKIPS"] = "";
  EXPECT_EQ(add_run({"--rerun-failed"}), 0);
  EXPECT_EQ(latest(), 0);
  EXPECT_THAT(entries(), SizeIs(3));
}

TEST_F(Latest, ATearDownThatACrashHidIsFoundOnceTheCrashIsMended) {
  env.insert({{"LEAKS", "T0"}, {"CRASHES", "T1"}});
  ASSERT_EQ(add_run(), 1);
  env["CRASHES"] = "";
  EXPECT_EQ(add_run({"--rerun-failed", "--gtest_filter=*T1"}), 0);
  EXPECT_EQ(latest(), 1);
  EXPECT_THAT(said, HasSubstr("(tear-down after S0.T0)"));
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(add_run({"--rerun-failed"}), 1);
    EXPECT_THAT(said, HasSubstr("Environment.TearDown()"));
    EXPECT_EQ(latest(), 1);
  }
  env["LEAKS"] = "";
  EXPECT_EQ(add_run({"--rerun-failed"}), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_F(Latest, TestsBeforeACrashAreCheckedByARerunOrByARunThatHasThemAll) {
  for (const Words& last : {Words{"--rerun-failed"}, Words{}}) {
    env["CRASHES"] = "T2";
    ASSERT_EQ(add_run(), 1);
    env["CRASHES"] = "";
    EXPECT_EQ(add_run({"--rerun-failed", "--gtest_filter=-*T0"}), 0);
    EXPECT_EQ(latest(), 1);
    EXPECT_EQ(add_run(last), last.empty() ? 0 : 4);
    EXPECT_EQ(latest(), 0);
    EXPECT_EQ(add_run({"--rerun-failed"}), 4);
    EXPECT_THAT(said, HasSubstr("nothing to run again"));
  }
}

TEST_F(Latest, AFailedListingOutlastsRunsWithANarrowerSelection) {
  env.insert({{"CRASHES", "main"}, {"FAILS", "T2"}});
  ASSERT_EQ(add_run(), 1);
  env["CRASHES"] = "";
  for (const char* filter : {"--gtest_filter=*T0", "--gtest_filter=*T1"}) {
    EXPECT_EQ(add_run({"--rerun-failed", filter}), 0);
    EXPECT_EQ(latest(), 1);
  }
  EXPECT_EQ(add_run({"--rerun-failed"}), 1);
  env["FAILS"] = "";
  EXPECT_EQ(add_run({"--rerun-failed"}), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_F(Latest, AFailedListingIsClearedOnlyWithItsOwnFilterOrNone) {
  env["CRASHES"] = "main";
  ASSERT_EQ(add_run({"--gtest_filter=-*T0"}), 1);
  env["CRASHES"] = "";
  EXPECT_EQ(add_run({"--gtest_filter=*T1"}), 0);
  EXPECT_EQ(latest(), 1);
  EXPECT_EQ(add_run({"--gtest_filter=-*T0"}), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_F(Latest, AFaultThatARerunMeetsIsClearedByTheNext) {
  for (const auto& [name, value] : {std::pair{"LEAKS", "T1"}, {"CRASHES", "main"}}) {
    SCOPED_TRACE(name);
    env["FAILS"] = "T1";
    ASSERT_EQ(add_run(), 1);
    env["FAILS"] = "";
    env[name] = value;
    ASSERT_EQ(add_run({"--rerun-failed"}), 1);
    env[name] = "";
    EXPECT_EQ(add_run({"--rerun-failed"}), 0);
    EXPECT_EQ(latest(), 0);
  }
}

}  // namespace
}  // namespace muster::testing_support
