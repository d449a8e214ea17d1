// Repeats, --stress and --quarantine.

#include <set>

#include "tests/end_to_end/looping_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

using Repeating = LoopingRun;

TEST_F(Repeating, EachRepeatHasItsOwnSeedWhichItsRerunLineBringsBack) {
  env["FAILS"] = "T1";
  env["ONE_SEED_IN"] = "10";
  EXPECT_EQ(loop({"--gtest_repeat=20", "--seed=1"}), 1);
  std::set<std::uint64_t> seeds;
  for (const Visit& visit : visits_to("T1")) seeds.insert(visit.seed);
  EXPECT_THAT(seeds, AllOf(SizeIs(20), Contains(1)));
  for (const std::string& text : {said, report_file("summary.md"), report_file("report.html")})
    EXPECT_THAT(text, HasSubstr("2 of 20, on rank 1"));
  EXPECT_THAT(said, Not(ContainsRegex("rerun.*rerun"))) << "the second failure is folded";
  for (const Entry& one : entries()) {
    if (one.outcome == "failed") {
      EXPECT_EQ(call({"sh", "-c", one.rerun}), 1) << one.rerun;
    }
  }
}

TEST_F(Repeating, RepeatsArePlannedAsTheyAreReached) {
  env["FAILS"] = "T0";
  EXPECT_EQ(loop({"--gtest_repeat=2000000000", "--gtest_fail_fast"}), 1);
  EXPECT_THAT(entries(), SizeIs(Le(6)));
}

TEST_F(Repeating, StressKeepsItsRanksAndEnvironmentsAndCountsEveryPass) {
  EXPECT_EQ(loop({"--stress=1.5", "--gtest_shuffle"}), 0);
  const std::vector<Visit> visits = visits_to("T2");
  std::set<std::uint64_t> seeds;
  std::set<int> processes;
  for (const Visit& visit : visits) {
    seeds.insert(visit.seed);
    processes.insert(visit.pid);
  }
  EXPECT_EQ(seeds.size(), visits.size());
#ifdef GTEST_FLAG_SET
  EXPECT_LT(processes.size(), visits.size());
#else  // GoogleTest 1.11 cannot keep its environments
  EXPECT_EQ(processes.size(), visits.size());
#endif
  EXPECT_EQ(visits_to("set-up").size(), processes.size());
  EXPECT_THAT(entries(), SizeIs(3));
  const std::size_t all = visits_to("T0").size() + visits_to("T1").size() + visits.size();
  const std::string counted = std::to_string(all - 3) + " more repeats passed";
  EXPECT_THAT(said, HasSubstr(counted));
  EXPECT_EQ(muster("report", {out}), 0);
  EXPECT_THAT(said, HasSubstr(counted));
  EXPECT_EQ(muster("merge", {out / "ranks/rank-0.xml", out / "ranks/rank-1.xml"}), 0);
  EXPECT_THAT(said, HasSubstr(counted));
}

class Stressing : public LoopingRun, public WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(, Stressing, Values("FAILS", "CRASHES"));

TEST_P(Stressing, ReportsJustTheSeedsThatGoWrong) {
  env[GetParam()] = "T1";
  env["ONE_SEED_IN"] = "4";
  // The second repeat is the first to go wrong.
  EXPECT_EQ(loop({"--stress=2", "--seed=1"}), 1);
  std::vector<std::string> unlucky;
  for (const Visit& visit : visits_to("T1")) {
    if (visit.seed % 4 == 0) unlucky.push_back(std::to_string(visit.seed));
  }
  std::vector<std::string> reported;
  for (const Entry& one : entries()) {
    if (one.outcome == "passed") continue;
    EXPECT_EQ(one.name, "S0.T1");
    reported.push_back(one.rerun.substr(one.rerun.rfind(' ') + 1));
  }
  EXPECT_EQ(reported, unlucky);
  EXPECT_THAT(said, HasSubstr(std::to_string(unlucky.size()) + " of " +
                              std::to_string(visits_to("T1").size()) + ", on rank 1"));
}

TEST_F(Repeating, StressEndsAtTheFirstFailureIfAsked) {
  env["FAILS"] = "T1";
  env["ONE_SEED_IN"] = "20";
  EXPECT_EQ(loop({"--stress=1000", "--seed=1", "--gtest_fail_fast"}), 1);
  EXPECT_THAT(visits_to("T1"), SizeIs(14));
  EXPECT_THAT(visits_to("T2"), SizeIs(13));
}

TEST_F(Repeating, StressChecksTheTearDownAndBearsASkippedProgram) {
  env["LEAKS"] = "T0";
  EXPECT_EQ(loop({"--stress=0.5"}), 1);
  env["SKIPS"] = "all";
  EXPECT_EQ(loop({"--stress=0.5"}), 77);
}

TEST_F(Repeating, ACommandIsStressedWithANewSeedEachTime) {
  EXPECT_EQ(muster("exec", {"--stress=2", "--seed=1", "-o", out, "--", "sh", "-c",
                            "test $MUSTER_SEED != 1000004"}),
            1);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::outcome, "passed"),
                                     Field(&Entry::rerun, HasSubstr("--seed 1000004"))));
}

TEST_F(Repeating, ACommandCanBeBrief) {
  for (const char* flag : {"--brief", "--gtest_brief", "--gtest_brief=1"}) {
    EXPECT_EQ(muster("exec", {flag, "--", "true"}), 0);
    EXPECT_THAT(said, AllOf(HasSubstr("1 passed"), Not(HasSubstr("PASS"))));
  }
}

TEST_F(Repeating, LargePartsOfAGatherArriveWhole) {
  env["GATHERS"] = "T0 T1";
  env["BYTES"] = "1000000";
  EXPECT_EQ(loop({"--ranks=16"}), 0);
  EXPECT_LT(ending.peak_memory_kib, 16 * 15'000) << "a copy for each rank";
}

class Quarantined : public LoopingRun {
 protected:
  Quarantined() { write("known.txt", "S0.T1 until 2999-01-01\n"); }
  const Words known = {"--quarantine", "known.txt"};
};

TEST_F(Quarantined, AFailureIsShownEverywhereAndFailsNothing) {
  env["FAILS"] = "T1";
  EXPECT_EQ(loop({"--quarantine", "known.txt", "--gtest_fail_fast"}), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T0", "passed"}, {"S0.T1", "failed"}, {"S0.T2", "passed"}}));
  EXPECT_THAT(said, HasSubstr("quarantined until 2999-01-01"));
  for (const char* name : {"junit.xml", "result.json", "summary.md", "report.html"})
    EXPECT_THAT(report_file(name), HasSubstr("2999-01-01")) << name;
  EXPECT_THAT(report_file("junit.xml"), AllOf(HasSubstr("<skipped"), Not(HasSubstr("<failure"))));
  EXPECT_EQ(muster("report", {out}), 0);
  EXPECT_EQ(muster("merge", {out / "ranks/rank-0.xml", out / "ranks/rank-1.xml"}), 0);
}

TEST_F(Quarantined, APassIsShownTooSoThatItCanBeReleased) {
  EXPECT_EQ(loop({"--quarantine", "known.txt", "--brief"}), 0);
  EXPECT_THAT(said, ContainsRegex("PASS  S0.T1 .*quarantined until"));
  EXPECT_THAT(report_file("summary.md"), HasSubstr("## Quarantined"));
}

TEST_F(Quarantined, OtherTestsAndPastDatesStillFail) {
  env["FAILS"] = "T1 T2";
  EXPECT_EQ(loop(known), 1);
  env["FAILS"] = "T1";
  write("known.txt", "S0.T1 until 2001-01-01");
  EXPECT_EQ(loop(known), 1);
  EXPECT_THAT(said, HasSubstr("known.txt:1: the quarantine of S0.T1 ended on 2001-01-01"));
}

TEST_F(Quarantined, ACrashDoesNotHideAnEarlierTestsLeak) {
  env["CRASHES"] = "T1";
  EXPECT_EQ(loop(known), 0);
  env["LEAKS"] = "T0";
  EXPECT_EQ(loop(known), 1);
}

TEST_F(Quarantined, NoFilterExcusesAFaultOutsideTheTests) {
  write("known.txt", "* until 2999-01-01");
  env["LEAKS"] = "T0";
  EXPECT_EQ(loop(known), 1);
}

TEST_F(Quarantined, ACommandsTestsCanBeButItsCrashCannot) {
  write("known.txt", "c.t[a-b] until 2999-01-01");
  write("one.xml",
        "<testsuite><testcase classname='c' name='t[a-b]'><failure/></testcase></testsuite>");
  const auto exec = [&](const std::string& end) {
    return muster("exec",
                  {"--quarantine=known.txt", "--", "sh", "-c", "cp one.xml {junit}; " + end});
  };
  EXPECT_EQ(exec("exit 1"), 0);
  write("known.txt", "* until 2999-01-01");
  EXPECT_EQ(exec("kill -SEGV $$"), 1);
  write("two.xml", contents(dir / "one.xml"));
  EXPECT_EQ(muster("merge", {"-n2", "one.xml", "two.xml"}), 1);
  EXPECT_EQ(muster("merge", {"-n2", "one.xml", "two.xml", "--quarantine=known.txt"}), 0);
}

}  // namespace
}  // namespace muster::testing_support
