// A misbehaving rank is named, never passes, and costs no other test its result.

#include <csignal>
#include <ostream>

#include "tests/support/muster_run.hpp"
#include "tests/support/stacks.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

/// So long that a rank which is left to wait for it fails the test.
const Words long_grace = {"--grace", "300"};

struct Expected {
  std::string fault;
  std::string outcome;
  std::string says;
  friend void PrintTo(const Expected& expected, std::ostream* out) { *out << expected.fault; }
};

class Faults : public MusterRun {
 protected:
  int run_fault(const std::string& name, const Words& options = long_grace) {
    const int code = run("faulty", "Before.*:" + name + ":Later.*", options);
    EXPECT_EQ(entry("Before.Passes").outcome, "passed");
    EXPECT_EQ(entry("Later.Passes").outcome, "passed");
    EXPECT_THAT(entries(), SizeIs(3));
    return code;
  }
};

class InATest : public Faults, public WithParamInterface<Expected> {};

TEST_P(InATest, IsBlamedOnItsRank) {
  const auto& [name, outcome, says] = GetParam();
  EXPECT_EQ(run_fault(name), 1);
  const Entry found = entry(name);
  EXPECT_EQ(found.outcome, outcome);
  EXPECT_THAT(found.blamed, ElementsAre(1));
  EXPECT_THAT(found.message, ContainsRegex(says));
  ASSERT_EQ(call({"sh", "-c", "\"$0\" merge -o out out/ranks/*.xml", program("muster")}), 1);
  EXPECT_EQ(entry(name), found);
}

INSTANTIATE_TEST_SUITE_P(
    , InATest,
    Values(Expected{"Fault.Asserts", "failed", "the real cause"},
           Expected{"Fault.FailsAndReturns", "failed", "the real cause"},
           Expected{"Fault.FailsOnAThread", "failed", "the real cause"},
           Expected{"Fault.FailsInAForkedChild", "failed", "the real cause"},
           Expected{"Fault.IgnoresItsFailedChild", "failed", "test forked: .*the real cause"},
           Expected{"Fault.Throws", "failed", "the real cause"},
           Expected{"Fault.PrintsBadBytes", "failed", "the real cause .xFF.x1B"},
           Expected{"Fault.FailsAgainAndAgain", "failed", "19900 more messages"},
           Expected{"Fault.Aborts", "crashed",
                    "SIGABRT.*" TEST_FRAME_IN("faulty.cpp") ".*the last words"},
           Expected{"Fault.OverflowsItsStack", "crashed", "SIGSEGV.*recurse.* times"},
           Expected{"Fault.PrintsAndIsKilled", "crashed", "SIGKILL.*the last words"},
           Expected{"Fault.EmptiesItsLog", "crashed", "the last words"},
           Expected{"Fault.IsTerminated", "crashed", "SIGTERM"},
           Expected{"Fault.ExitsZero", "crashed", "exited with code 0"},
           Expected{"Fault.ExitsEleven", "crashed", "exited with code 11"},
           Expected{"Fault.ExitsWhileItsChildHoldsTheSocket", "crashed", "exited with code 0"},
           Expected{"Fault.ClosesItsDescriptors", "crashed", "lost the connection"},
           Expected{"Fault.Hangs", "timed_out",
                    "wait_for_ever.*ranks 0, 2, 3 still running.*World::barrier"},
           Expected{"Fault.HangsInASleep", "timed_out", "sleep"},
           Expected{"Fault.HangsOnAThread", "timed_out", "1 more thread.*worker_waits_for_ever"},
           Expected{"Fault.HangsInDlopen", "timed_out", "loads_for_ever.*HangsInDlopen"},
           Expected{"Fault.Stops", "timed_out", "stopped"},
           Expected{"Fault.SkipsAlone", "diverged", "not me"},
           Expected{"Fault.SkipsBeforeBarrier", "diverged", "rank 1 skipped"},
           Expected{"SyncedTearDown.SkipsAlone", "diverged", "rank 1 skipped"},
           Expected{"Fault.MissesBarrier", "diverged",
                    "ranks 0, 2, 3 wait in host call 1, barrier; rank 1 finished without it"},
           Expected{"Fault.CallsAnExtraBarrier", "diverged", "rank 1 waits in host call 1"},
           Expected{"Fault.GathersAnotherType", "diverged",
                    "rank 1 called all_gather.8-byte float"},
           Expected{"Fault.BroadcastsFromAnotherRoot", "diverged",
                    "root 0.; rank 1 called .*root 1"}));

#ifdef __x86_64__
TEST_F(Faults, ACallThroughABadPointerShowsItsCaller) {
  EXPECT_EQ(run_fault("Fault.CallsNowhere"), 1);
  EXPECT_THAT(entry("Fault.CallsNowhere").message,
              ContainsRegex("SIGSEGV.*CallsNowhere_Test::" TEST_FRAME_IN("faulty.cpp")));
}
#endif

TEST_F(Faults, StuckPeersGiveTheirStacksAfterGraceAndAreNotBlamed) {
  const std::string name = "Fault.AssertsWhilePeersAreStuck";
  EXPECT_EQ(run_fault(name, {"--grace", "0.5"}), 1);
  EXPECT_EQ(entry(name).outcome, "failed");
  EXPECT_THAT(entry(name).blamed, ElementsAre(1));
  EXPECT_THAT(entry(name).message, ContainsRegex("the real cause.*wait_for_ever"));
}

TEST_F(Faults, BlameWaitsForRanksThatCouldChangeIt) {
  EXPECT_EQ(run_fault("Fault.DiffersWhileMostAreSlow", {"--grace", "0.2"}), 1);
  EXPECT_THAT(entry("Fault.DiffersWhileMostAreSlow").blamed, ElementsAre(1));
}

TEST_F(Faults, ALoneSkipInASetUpCannotBeAllowed) {
  env["FAULT"] = "suite set-up quiet skip";
  EXPECT_EQ(run("own_main", "*", {"--allow-partial-skips"}), 1);
  EXPECT_THAT(entry("Suite.SetUpTestSuite()").blamed, ElementsAre(1));
}

TEST_F(Faults, AMainMayShuffleButMustCallInit) {
  env["FAULT"] = "shuffle";
  EXPECT_EQ(run("own_main", "*"), 0);
  env["FAULT"] = "no init";
  EXPECT_EQ(call({program("own_main")}), 2);
  EXPECT_THAT(said, HasSubstr("muster::init"));
  env["FAULT"] = "GoogleTest's main";
  EXPECT_EQ(run("own_main", "*"), 2);
  EXPECT_THAT(said, AllOf(HasSubstr("does not hand it its tests"),
                          HasSubstr("return muster::run_all_tests()")));
  env["FAULT"] = "early barrier";
  EXPECT_EQ(run("own_main", "*"), 1);
  EXPECT_THAT(entry("Process.start-up").message,
              HasSubstr("barrier was called before muster::init"));
}

TEST_F(Faults, AHangOfAllBlamesNobodyAndShowsOneStack) {
  EXPECT_EQ(run_fault("Fault.HangsEverywhere"), 1);
  const Entry found = entry("Fault.HangsEverywhere");
  EXPECT_EQ(found.outcome, "timed_out");
  EXPECT_THAT(found.blamed, IsEmpty());
  EXPECT_THAT(found.message, AllOf(HasSubstr("wait_for_ever"),
                                   Not(ContainsRegex("wait_for_ever.*wait_for_ever"))));
}

TEST_F(Faults, AReleasedRankGetsOneExceptionAndCannotPass) {
  EXPECT_EQ(run_fault("Fault.SwallowsItsRelease"), 1);
  EXPECT_THAT(entry("Fault.SwallowsItsRelease").blamed, ElementsAre(1));
  EXPECT_TRUE(exists(dir / "went on"));
}

TEST_F(Faults, HarmlessOdditiesPass) {
  for (const char* name : {"Harmless.LeavesADaemon", "Harmless.ChangesDirectory",
                           "Harmless.ForksAChildThatReturns", "SyncedTearDown.SkipsEverywhere"}) {
    EXPECT_EQ(run_fault(name), 0) << name;
  }
  for (const std::string style : {"fast", "threadsafe"}) {
    EXPECT_EQ(run_fault("HarmlessDeathTest.*", {"--gtest_death_test_style=" + style}), 0) << style;
  }
}

TEST_F(Faults, PartialSkipsCanBeAllowedButNotAMissedCollective) {
  EXPECT_EQ(run_fault("Fault.SkipsAlone", {"--allow-partial-skips"}), 0);
  EXPECT_EQ(run_fault("Fault.SkipsBeforeBarrier", {"--allow-partial-skips"}), 1);
}

TEST_F(Faults, AFloodStaysInTheLog) {
  env["MEBIBYTES"] = "256";
  EXPECT_EQ(run_fault("Fault.Floods"), 1);
  EXPECT_GT(file_size(out / "ranks/rank-1.log"), 256U << 20);
  EXPECT_LT(said.size(), 20000U);
  EXPECT_LT(file_size(out / "junit.xml"), 100000U);
}

TEST_F(Faults, APassOnARetryIsFlaky) {
  EXPECT_EQ(run_fault("Fault.FailsOnce", {"--retries", "2"}), 0);
  EXPECT_EQ(entry("Fault.FailsOnce").outcome, "flaky");
  EXPECT_THAT(contents(out / "junit.xml"), ContainsRegex("flakyError.*SIGABRT"));
  remove(dir / "tried");
  EXPECT_EQ(run_fault("Fault.FailsOnce", {"--retries", "1", "--fail-on-flaky"}), 1);
}

TEST_F(Faults, AFlakyTestDoesNotHideWhatAnEarlierOneLeftForTheExit) {
  EXPECT_EQ(run("faulty", "Before.*:*.SpoilsTheExit:*FailsOnce:Later.*", {"--retries", "1"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Before.Passes", "passed"},
                                  {"Earlier.SpoilsTheExit", "passed"},
                                  {"Fault.FailsOnce", "flaky"},
                                  {"Later.Passes", "passed"},
                                  {"Process.exit", "crashed"}}));
  EXPECT_THAT(entry("Process.exit").blamed, ElementsAre(1));
  EXPECT_THAT(entry("Process.exit").rerun, HasSubstr("=Before.Passes:Earlier.SpoilsTheExit "));
  remove(dir / "tried");
  EXPECT_EQ(run("faulty", "*SkipsAndSpoilsTheExit:*FailsOnce", {"--retries", "1"}), 1);
  EXPECT_THAT(entry("Process.exit").blamed, ElementsAre(1));
}

TEST_F(Faults, TheFilesOfARunThatIsInterruptedAfterItsTestsDoNotMergeToAPass) {
  Process runner(run_command("faulty", "*HangsTheExit", {}, 2), dir, env);
  ASSERT_TRUE(eventually([&] { return exists(dir / "exiting"); }, std::chrono::seconds(60)));
  kill(runner.pid(), SIGINT);
  EXPECT_EQ(runner.wait(std::chrono::seconds(60)).code, 128 + SIGINT);
  const Outcomes as_run = outcomes();
  EXPECT_EQ(call({"sh", "-c", "\"$0\" merge -o out out/ranks/*.xml", program("muster")}), 1);
  EXPECT_EQ(outcomes(), as_run);
}

TEST_F(Faults, APassedTestThatFailsWhenItRunsAgainIsFlakyToo) {
  EXPECT_EQ(run("faulty", "*FailsItsSecondRun:*FailsOnce", {"--retries", "1"}), 0);
  EXPECT_EQ(outcomes(),
            (Outcomes{{"Earlier.FailsItsSecondRun", "flaky"}, {"Fault.FailsOnce", "flaky"}}));
  EXPECT_EQ(contents(dir / "runs"), "xxx");
}

TEST_F(Faults, NoPassedTestRunsAgainInARunThatHasFailed) {
  EXPECT_EQ(run("faulty", "*FailsItsSecondRun:Fault.Aborts", {"--retries", "1"}), 1);
  EXPECT_EQ(contents(dir / "runs"), "x");
}

TEST_F(Faults, RetriesDoNotHideAFailure) {
  EXPECT_EQ(run_fault("Fault.Asserts", {"--retries", "2"}), 1);
  EXPECT_THAT(log(1), AllOf(HasSubstr("attempt 3"), Not(HasSubstr("attempt 4"))));
  EXPECT_EQ(run_fault("Fault.FailsAndThenSkips", {"--retries", "1"}), 1);
  EXPECT_EQ(entry("Fault.FailsAndThenSkips").outcome, "failed");
}

TEST_F(Faults, ATestsOwnLimitCountsAndScales) {
  EXPECT_EQ(run("ordinary", "Slow.*", {"--timeout", "0"}), 1);
  EXPECT_EQ(run("ordinary", "Slow.*", {"--timeout-scale", "300"}), 0);
}

struct Outside {
  std::string fault;
  std::string entry;
  std::string outcome;
  std::string suite;  ///< the outcome of the suite's tests
  std::string later;
  friend void PrintTo(const Outside& outside, std::ostream* out) { *out << outside.fault; }
};

class OutsideTests : public MusterRun, public WithParamInterface<Outside> {};

TEST_P(OutsideTests, GetsAnEntryOfItsOwn) {
  const Outside& expected = GetParam();
  env["FAULT"] = expected.fault;
  EXPECT_EQ(
      run("own_main", "*", expected.fault == "exit hang" ? Words{"--timeout", "3"} : long_grace),
      1);
  Outcomes wanted = {{"Suite.First", expected.suite},
                     {"Suite.Second", expected.suite},
                     {"Later.Passes", expected.later}};
  wanted[expected.entry] = expected.outcome;
  EXPECT_EQ(outcomes(), wanted);
  EXPECT_THAT(entry(expected.entry).blamed, ElementsAre(1));
}

INSTANTIATE_TEST_SUITE_P(
    , OutsideTests,
    Values(Outside{"start-up crash", "Process.start-up", "crashed", "not_run", "not_run"},
           Outside{"environment set-up failure", "Environment.SetUp()", "failed", "not_run",
                   "not_run"},
           Outside{"environment set-up lone skip", "Environment.SetUp()", "diverged", "not_run",
                   "not_run"},
           Outside{"suite set-up failure", "Suite.SetUpTestSuite()", "failed", "not_run", "passed"},
           Outside{"suite set-up crash", "Suite.SetUpTestSuite()", "crashed", "not_run", "passed"},
           Outside{"suite set-up lone skip", "Suite.SetUpTestSuite()", "diverged", "not_run",
                   "passed"},
           Outside{"suite tear-down failure", "Suite.TearDownTestSuite()", "failed", "passed",
                   "passed"},
           Outside{"suite tear-down crash", "Suite.TearDownTestSuite()", "crashed", "passed",
                   "passed"},
           Outside{"environment tear-down failure", "Environment.TearDown()", "failed", "passed",
                   "passed"},
           Outside{"exit code", "Process.exit", "crashed", "passed", "passed"},
           Outside{"exit hang", "Process.exit", "timed_out", "passed", "passed"},
           Outside{"listener failure", "Suite.First", "failed", "passed", "passed"},
           Outside{"extra test", "Added.Test", "diverged", "passed", "passed"},
           Outside{"missing test", "Added.Test", "diverged", "passed", "passed"}));

TEST_F(Faults, ASkipInASetUpSkipsItsTests) {
  env["FAULT"] = "suite set-up skip";
  EXPECT_EQ(run("own_main", "*"), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"Suite.First", "skipped"},
                                  {"Suite.Second", "skipped"},
                                  {"Later.Passes", "passed"}}));
  EXPECT_THAT(log(0), Not(HasSubstr("in first test")));
  env["FAULT"] = "environment set-up skip";
  EXPECT_EQ(run("own_main", "*"), 77);
  EXPECT_THAT(entry("Later.Passes").message, HasSubstr("no device"));
}

TEST_F(Faults, ATestThatListingAndRanksDisagreeOnDoesNotVanish) {
  env["FAULT"] = "unlisted test";
  EXPECT_EQ(run("own_main", "*"), 1);
  EXPECT_EQ(entry("Added.Test").outcome, "not_run");
  env["FAULT"] = "unstable name";
  EXPECT_EQ(run("own_main", "Added.*"), 1);
  EXPECT_THAT(said, HasSubstr("no rank registered it"));
}

}  // namespace
}  // namespace muster::testing_support
