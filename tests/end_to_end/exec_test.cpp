// muster exec: any command, with or without reports of its own.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Exec : public MusterRun {
 protected:
  Exec() {
    const auto report = [](const std::string& cases) {
      return "<testsuite name='s'>" + cases + "</testsuite>";
    };
    const std::string a = "<testcase classname='s' name='a'/>";
    const std::string b = "<testcase classname='s' name='b'";
    write("green", report(a + b + "/>"));
    write("red", report(a + b + "><failure message='the real cause'/></testcase>"));
    write("flaky", report(a + b + "><flakyFailure message='once'/></testcase>"));
    write("short", report(a));
    write("skips", report(b + "><skipped/></testcase>"));
    write("empty", report(""));
  }

  int exec(const std::string& script, Words options = {}) {
    options.insert(options.end(), {"-n", "3", "-o", out, "--", "sh", "-c", script});
    return muster("exec", options);
  }

  /// Ranks 0 and 2 leave the green report.
  int exec_with_rank_1(const std::string& script, const Words& options = {}) {
    return exec("if [ {rank} = 1 ]; then " + script + "; else cp green {junit}; fi", options);
  }
};

TEST_F(Exec, ARankGetsNoDescriptorThatTheRunnerInherited) {
  EXPECT_EQ(call({"sh", "-c", R"("$0" exec -n 2 -o out -- test ! -e /proc/self/fd/9 9<green)",
                  program("muster")}),
            0)
      << said;
}

TEST_F(Exec, FillsInPlaceholdersAndLeavesTheRestAlone) {
  env["GTEST_FILTER"] = "Theirs.*";
  ASSERT_EQ(
      exec(
          "echo {rank}/{world_size} {other} $WORD $GTEST_FILTER; test {master_port} = $MASTER_PORT",
          {"--env", "WORD=w{local_rank}"}),
      0);
  EXPECT_THAT(log(2), HasSubstr("2/3 {other} w2 Theirs.*\n"));
  EXPECT_EQ(outcomes(), (Outcomes{{"exec.sh", "passed"}}));
}

TEST_F(Exec, AnExitCodeFailsAndASignalCrashes) {
  ASSERT_EQ(
      exec("[ {rank} != 2 ] || { echo the real cause; exit 3; }; sleep 60", {"--grace", "0.2"}), 1);
  EXPECT_EQ(entry("exec.sh").outcome, "failed");
  EXPECT_THAT(entry("exec.sh").blamed, ElementsAre(2));
  EXPECT_THAT(entry("exec.sh").message, AllOf(HasSubstr("code 3"), HasSubstr("the real cause")));

  ASSERT_EQ(exec("[ {rank} != 1 ] || kill -SEGV $$"), 1);
  EXPECT_EQ(entry("exec.sh").outcome, "crashed");
  EXPECT_THAT(entry("exec.sh").blamed, ElementsAre(1));

  ASSERT_EQ(exec("[ {rank} != 0 ] || sleep 60", {"--timeout", "2"}), 1);
  EXPECT_EQ(entry("exec.sh").outcome, "timed_out");
  EXPECT_THAT(entry("exec.sh").blamed, ElementsAre(0));
}

TEST_F(Exec, TheTestsAreThoseOfTheReports) {
  ASSERT_EQ(exec("cp green {junit}"), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"s.a", "passed"}, {"s.b", "passed"}}));

  ASSERT_EQ(exec_with_rank_1("cp red {junit}; exit 1"), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"s.a", "passed"}, {"s.b", "failed"}}));
  EXPECT_THAT(entry("s.b").blamed, ElementsAre(1));
  EXPECT_THAT(entry("s.b").message, HasSubstr("the real cause"));

  ASSERT_EQ(exec_with_rank_1("cp short {junit}"), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"s.a", "passed"}, {"s.b", "diverged"}}));
  EXPECT_THAT(entry("s.b").blamed, ElementsAre(1));

  EXPECT_EQ(exec("cp skips {junit}"), 77);
  EXPECT_EQ(exec("cp empty $TO", {"--env", "TO={junit}"}), 4);
}

TEST_F(Exec, ExitStatusAndReportMustAgree) {
  const std::map<std::string, std::string> scripts = {
      {"cp green {junit}; exit 1", "no failure in its report"},
      {"cp red {junit}", "although its report holds a failure"},
      {"cp green {junit}; kill -KILL $$", "SIGKILL"},
      {"head -c 30 green > {junit}", "rank-1.junit"},
      {"true", "rank-1.junit"}};
  for (const auto& [script, cause] : scripts) {
    ASSERT_EQ(exec("cp green {junit}"), 0);  // an earlier run's file must not count
    ASSERT_EQ(exec_with_rank_1(script), 1) << script;
    EXPECT_THAT(entry("exec.sh").blamed, ElementsAre(1)) << script;
    EXPECT_THAT(entry("exec.sh").message, HasSubstr(cause));
  }
}

TEST_F(Exec, ARetryMakesOnlyTheFailedTestFlaky) {
  ASSERT_EQ(exec_with_rank_1("if mkdir tried; then cp red {junit}; exit 1; fi; cp green {junit}",
                             {"--retries", "1"}),
            0);
  EXPECT_EQ(outcomes(), (Outcomes{{"s.a", "passed"}, {"s.b", "flaky"}}));
  // Nor does the first attempt's file stand in for the second's.
  EXPECT_EQ(
      exec_with_rank_1("if mkdir again; then cp green {junit}; exit 1; fi", {"--retries", "1"}), 1);
}

TEST_F(Exec, ARetryClearsACrashOnlyIfATestPasses) {
  write("both",
        "<testsuite name='s'><testcase name='a'/><testcase "
        "name='b'><skipped/></testcase></testsuite>");
  const std::string script = "[ {rank} = 1 ] && mkdir $R-tried && kill -SEGV $$; cp $R {junit}";
  EXPECT_EQ(exec(script, {"--retries", "1", "--env", "R=both"}), 0);
  EXPECT_EQ(exec(script, {"--retries", "1", "--env", "R=skips"}), 1);
  EXPECT_EQ(exec(script, {"--retries", "1", "--env", "R=empty"}), 1);
}

TEST_F(Exec, TheJournalHoldsTheReportedTests) {
  ASSERT_EQ(exec_with_rank_1("cp flaky {junit}"), 0);
  const std::vector<Entry> live = entries();
  EXPECT_EQ(entry("s.b").outcome, "flaky");
  ASSERT_EQ(muster("report", {out}), 0);
  EXPECT_EQ(entries(), live);
}

TEST_F(Exec, NeedsThatAreNotMetSkipIt) {
  EXPECT_EQ(exec("touch ran {junit}", {"--needs", "nvlink"}), 77);
  EXPECT_FALSE(exists(dir / "ran"));
}

TEST_F(Exec, BadUsageNamesTheCause) {
  const std::map<Words, std::string> mistakes = {
      {{"--", "no-such-program"}, "no-such-program"},
      {{"sh", "-c", "true"}, "go after --"},
      {{"--gtest_filter=A.*", "--", "true"}, "go after --"},
      {{"--"}, "usage"},
      {{"--", program("calls_mpi")}, "MPI_Init"}};
  for (const auto& [words, cause] : mistakes) {
    EXPECT_EQ(muster("exec", words), 2) << cause;
    EXPECT_THAT(said, HasSubstr(cause));
  }
  EXPECT_EQ(muster("exec", {"-n", "1", "--", program("calls_mpi")}), 0);
}

}  // namespace
}  // namespace muster::testing_support
