// GoogleTest binaries that are not linked with muster.

#include <set>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Plain : public MusterRun {
 protected:
  std::size_t processes_of_rank_0() const {
    std::istringstream pids(contents(dir / "pids-0"));
    return std::set<int>(std::istream_iterator<int>(pids), {}).size();
  }
};

const Outcomes fine = {{"Fine.Passes", "passed"},          {"Fine.Skips", "skipped"},
                       {"Fine.SkipsQuietly", "skipped"},   {"Fine.Succeeds", "passed"},
                       {"Fine.PassesLater", "passed"},     {"Fine.SkipsLast", "skipped"},
                       {"Fine.DISABLED_Waits", "skipped"}, {"FineDeathTest.Dies", "passed"}};

TEST_F(Plain, ProcessesLiveAcrossPassesAndSkips) {
  ASSERT_EQ(run("plain", "Fine*"), 0);
  EXPECT_EQ(outcomes(), fine);
  EXPECT_THAT(entry("Fine.Skips").message, HasSubstr("no GPU today"));
  EXPECT_EQ(processes_of_rank_0(), 1U);
  EXPECT_THAT(contents(out / "junit.xml"), HasSubstr("subjects/plain.cpp"));
}

TEST_F(Plain, AShuffleChangesNoOutcome) {
  Outcomes expected = fine;
  expected["Staged.First"] = expected["Staged.Second"] = "passed";
  std::set<std::string> orders;
  for (const std::string seed : {"1", "2", "3", "4"}) {
    ASSERT_EQ(run("plain", "Fine*:Staged.*", {"--gtest_shuffle", "--gtest_random_seed=" + seed}),
              0);
    EXPECT_EQ(outcomes(), expected);
    orders.insert(log(0).substr(log(0).find("[ RUN      ] Fine."), 24));
  }
  EXPECT_GT(orders.size(), 1U);
}

TEST_F(Plain, EachFaultIsBlamedOnItsTestAndRank) {
  ASSERT_EQ(run("plain", "Faulty.*", {"--timeout", "3", "--grace", "0.5"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Faulty.Fails", "failed"},
                                  {"Faulty.FailsInItsOwnWords", "failed"},
                                  {"Faulty.FailsWhilePeersWait", "failed"},
                                  {"Faulty.SkipsAlone", "diverged"},
                                  {"Faulty.Aborts", "crashed"},
                                  {"Faulty.ExitsZero", "crashed"},
                                  {"Faulty.SkipsBeforeAHang", "skipped"},
                                  {"Faulty.Hangs", "timed_out"},
                                  {"Faulty.Passes", "passed"},
                                  {"Faulty.FailsLastInItsOwnWords", "failed"}}));
  for (const Entry& one : entries()) {
    if (one.outcome == "passed" || one.outcome == "skipped") continue;
    EXPECT_THAT(one.blamed, ElementsAre(1)) << one.name;
  }
  EXPECT_THAT(entry("Faulty.Fails").message, HasSubstr("100% & a=b"));
  EXPECT_THAT(entry("Faulty.FailsInItsOwnWords").message, HasSubstr("no GPU today"));
  EXPECT_THAT(entry("Faulty.Aborts").message,
              AllOf(HasSubstr("SIGABRT"), HasSubstr("my last words")));
  EXPECT_THAT(entry("Faulty.Aborts").rerun, StartsWith("muster run "));
}

TEST_F(Plain, ARankThatRunsAheadIsBlamedInTheRightTest) {
  ASSERT_EQ(run("plain", "Ahead.*"), 1);
  EXPECT_EQ(outcomes(),
            (Outcomes{{"Ahead.IsSlowOnTheOthers", "passed"}, {"Ahead.Crashes", "crashed"}}));
  EXPECT_GE(entry("Ahead.IsSlowOnTheOthers").seconds, 0.5);
}

TEST_F(Plain, AFailedRankDoesNotPullItsPeersDown) {
  ASSERT_EQ(run("plain", "Leaves.*"), 1);
  EXPECT_THAT(entry("Leaves.AfterAFailure").blamed, ElementsAre(1));
}

TEST_F(Plain, AFaultOutsideATestHasAnEntryOfItsOwn) {
  const std::vector<std::array<std::string, 3>> faults = {
      {"start-up", "Process.start-up", "not_run"},
      {"environment set-up", "Environment.SetUp()", "not_run"},
      {"suite set-up", "Staged.SetUpTestSuite()", "not_run"},
      {"suite tear-down", "Staged.TearDownTestSuite()", "passed"},
      {"environment tear-down", "Environment.TearDown()", "passed"},
      {"exit", "Process.exit", "passed"}};
  for (const auto& [fault, name, outcome] : faults) {
    env["FAULT"] = fault;
    ASSERT_EQ(run("plain", "Staged.*"), 1) << fault;
    EXPECT_THAT(entry(name).blamed, ElementsAre(1)) << fault;
    EXPECT_EQ(entry("Staged.Second").outcome, outcome) << fault;
  }
}

TEST_F(Plain, TestsThatDependOnTheWorldAreFound) {
  ASSERT_EQ(run("plain", "EachRoot.*"), 1);
  EXPECT_THAT(entries(), SizeIs(4));
  EXPECT_EQ(entry("EachRoot.FailsForTheLast/3").outcome, "failed");
  env["FAULT"] = "extra test";
  ASSERT_EQ(run("plain", "Staged.*"), 1);
  EXPECT_EQ(entry("Staged.Extra").outcome, "diverged");
}

TEST_F(Plain, ALoneSkipIsBlamedForTheWaitOfItsPeers) {
  ASSERT_EQ(run("plain", "Lone.*", {"--timeout", "3"}), 1);
  EXPECT_EQ(entry("Lone.SkipsWhilePeersWait").outcome, "diverged");
  EXPECT_THAT(entry("Lone.SkipsWhilePeersWait").blamed, ElementsAre(1));
}

TEST_F(Plain, NoRetryClearsAFailureThatLookedLikeASkip) {
  env["FAULT"] = "slow listener";
  ASSERT_EQ(run("plain", "Listened.*", {"--retries", "1"}), 1);
  EXPECT_THAT(entries(), Contains(AllOf(Field(&Entry::name, "Listened.FailsEverywhere"),
                                        Field(&Entry::outcome, "failed"))));
}

TEST_F(Plain, ASkipInAnEnvironmentIsNoPass) {
  env["FAULT"] = "all skip";
  EXPECT_EQ(run("plain", "Staged.*"), 77);
  EXPECT_THAT(entry("Staged.First").message, HasSubstr("no GPU today"));
}

TEST_F(Plain, SharesAVerdictWithALinkedBinary) {
  EXPECT_EQ(run("plain", "Pass.*:Fine.Passes", {program("ordinary")}), 0);
  EXPECT_THAT(outcomes(), AllOf(Contains(Key("Fine.Passes")), Contains(Key(StartsWith("Pass.")))));
  EXPECT_EQ(run("plain", "Pass.*:Faulty.Fails", {program("ordinary")}), 1);
}

}  // namespace
}  // namespace muster::testing_support
