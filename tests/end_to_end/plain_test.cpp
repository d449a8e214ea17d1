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
  EXPECT_THAT(
      entry("Faulty.Aborts").message,
      AllOf(HasSubstr("SIGABRT"), HasSubstr("my last words"), HasSubstr("Aborts_Test::TestBody")));
  EXPECT_THAT(entry("Faulty.Hangs").message, HasSubstr("Hangs_Test::TestBody"));
  EXPECT_THAT(entry("Faulty.Aborts").rerun, StartsWith("muster run "));
}

TEST_F(Plain, RanksEnterEachTestTogether) {
  EXPECT_EQ(run("plain", "Together.*"), 0);
  EXPECT_GE(entry("Together.IsSlowOnTheOthers").seconds, 0.5);
  EXPECT_EQ(run("plain", "Together.*", {"--no-preload"}), 1);
}

TEST_F(Plain, AWaitForAChildShowsTheTestsOwnStack) {
  ASSERT_EQ(run("plain", "Child.Hangs", {"--timeout", "3"}), 1);
  EXPECT_THAT(entry("Child.Hangs").message, HasSubstr("Child_Hangs_Test::TestBody"));
}

TEST_F(Plain, WithoutTheLibraryTheReportSaysWhatIsUnknown) {
  ASSERT_EQ(run("plain", "Fine*", {"--no-preload"}), 0);
  EXPECT_EQ(outcomes(), fine);
  ASSERT_EQ(run("plain", "Faulty.Aborts:Faulty.Hangs", {"--no-preload", "--timeout", "3"}), 1);
  EXPECT_THAT(entries(), AllOf(SizeIs(2), Each(Field(&Entry::blamed, ElementsAre(1))),
                               Each(Field(&Entry::message, HasSubstr("unknown")))));
}

TEST_F(Plain, AMainThatDropsTheFilterRunsNothingUnasked) {
  env["FAULT"] = "own filter";
  ASSERT_EQ(run("plain", "Staged.Second"), 1);
  EXPECT_THAT(entry("Staged.Second").message, HasSubstr("must keep the --gtest_filter"));
  EXPECT_EQ(processes_of_rank_0(), 0U);
}

TEST_F(Plain, AMainThatWritesNoReportIsListedByWhatItPrints) {
  env["FAULT"] = "no report";
  ASSERT_EQ(run("plain", "Fine*", {}, 1), 0);
  EXPECT_EQ(outcomes(), fine);
  ASSERT_EQ(run("plain", "EachRoot.*"), 1);
  EXPECT_THAT(entries(), SizeIs(4));
}

TEST_F(Plain, AMainMayLeaveWithoutPeersAndReportOnOneRank) {
  env["FAULT"] = "one reporter";
  EXPECT_EQ(run("plain", "Staged.*"), 0);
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
  ASSERT_EQ(run("plain", "OwnWords.*", {"--retries", "1"}), 1);
  EXPECT_EQ(outcomes(),
            (Outcomes{{"OwnWords.FailsEverywhere", "failed"}, {"OwnWords.Passes", "passed"}}));
  ASSERT_EQ(run("plain", "OwnWords.*", {"--retries", "1", "--no-preload"}), 1);
  EXPECT_THAT(entry("OwnWords.TearDownTestSuite()").message, HasSubstr("OwnWords.FailsEverywhere"));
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
