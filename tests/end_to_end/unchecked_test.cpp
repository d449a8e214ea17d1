// A run whose tests were not really checked is never green, and leaves no green report.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
using Unchecked = MusterRun;

TEST_F(Unchecked, AProgramThatCallsMusterWithoutInitIsRefused) {
  env["TESTS"] = "Any.Passes";
  env["FAULT"] = "GoogleTest's main";
  EXPECT_EQ(run("varying", "*"), 2);
  EXPECT_THAT(said, HasSubstr("muster::init"));
  EXPECT_EQ(call({program("varying")}), 2);
  EXPECT_THAT(said, HasSubstr("muster::init"));
}

TEST_F(Unchecked, AProgramWithoutTestsIsRefusedAmongOthersAndEmptyAlone) {
  for (const char* empty : {"varying", "varying_plain"}) {
    EXPECT_EQ(run("ordinary", "Pass.First", {program(empty)}), 2);
    EXPECT_THAT(said, HasSubstr(program(empty) + " has no tests"));
    EXPECT_EQ(run(empty, "*"), 4);
  }
}

TEST_F(Unchecked, AProgramThatDiesWhileListedIsRedAndTheOthersRun) {
  env["FAULT"] = "start-up crash";
  for (const char* dying : {"varying", "varying_plain"}) {
    EXPECT_EQ(run("ordinary", "Pass.First", {program(dying)}, 2), 1);
    EXPECT_EQ(outcomes(), (Outcomes{{"Process.listing", "crashed"}, {"Pass.First", "passed"}}));
    EXPECT_THAT(entry("Process.listing").message,
                AllOf(HasSubstr(program(dying)), HasSubstr("SIGABRT")));
    EXPECT_THAT(contents(out / "junit.xml"), HasSubstr("<error"));
  }
  EXPECT_EQ(muster("run", {"/bin/false", "-o", out}), 1);
  EXPECT_THAT(entry("Process.listing").message, HasSubstr("exited with code 1"));
}

TEST_F(Unchecked, BadUsageSetsTheEarlierReportsAside) {
  const Words reports = {"out/result.json", "out/junit.xml",     "out/summary.md",
                         "out/report.html", "out/journal.jsonl", "out/ranks/rank-0.xml",
                         "copy.xml"};
  const std::string copy = "--gtest_output=xml:copy.xml";
  for (const char* mistake : {"--rnaks=2", "--ranks=0", "absent_binary", "--baseline=absent"}) {
    ASSERT_EQ(run("ordinary", "Pass.First", {copy}, 1), 0);
    EXPECT_FALSE(exists(out / "result.json.earlier") || exists(dir / "copy.xml.earlier"));
    EXPECT_EQ(run("ordinary", "Pass.First", {copy, mistake}, 1), 2);
    for (const std::string& report : reports) {
      EXPECT_FALSE(exists(dir / report)) << report << " after " << mistake;
      EXPECT_THAT(contents(dir / (report + ".earlier")), Not(IsEmpty())) << report;
    }
    EXPECT_NE(muster("report", {out}), 0);
  }
}

TEST_F(Unchecked, InProcessSeesAnExitThatSkipsTheHandlers) {
  env["TESTS"] = "Any.Passes Any.Leaves";
  EXPECT_EQ(call({program("varying"), "--in-process", "--gtest_filter=*Passes"}), 0);
  EXPECT_EQ(call({program("varying"), "--in-process"}), 1);
  EXPECT_THAT(said, HasSubstr("exited with code 0 before its tests had ended"));
}

TEST_F(Unchecked, InProcessIsRefusedForAPlainProgram) {
  env["TESTS"] = "Any.Leaves";
  EXPECT_EQ(muster("run", {program("varying_plain"), "--in-process"}), 2);
  EXPECT_THAT(said, HasSubstr("not linked with muster"));
}

#ifdef CAN_CHECK_MEMORY
TEST_F(Unchecked, ValgrindInFrontChecksTheTestsThemselves) {
  if (call({"sh", "-c", "command -v valgrind"}) != 0) GTEST_SKIP() << "needs valgrind";
  env["TESTS"] = "Heap.Passes Heap.Overruns";
  ASSERT_EQ(run("varying", "*", {}, 1), 0);
  EXPECT_EQ(call({"valgrind", "-q", program("varying"), "--ranks=1", "--output", out}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Heap.Passes", "passed"}, {"Heap.Overruns", "crashed"}}));
  EXPECT_THAT(entry("Heap.Overruns").message, HasSubstr("Invalid write"));
}

TEST_F(Unchecked, ValgrindMayFollowTheRunnerToItsRanks) {
  if (call({"sh", "-c", "command -v valgrind"}) != 0) GTEST_SKIP() << "needs valgrind";
  env["TESTS"] = "Heap.Passes";
  EXPECT_EQ(call({"valgrind", "-q", "--tool=none", "--trace-children=yes", program("varying"),
                  "--ranks=1", "--output", out}),
            0);
  EXPECT_EQ(outcomes(), (Outcomes{{"Heap.Passes", "passed"}}));
}
#endif

}  // namespace
}  // namespace muster::testing_support
