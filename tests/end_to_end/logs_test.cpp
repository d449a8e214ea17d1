// What a rank printed, or would have done to clean up, outlasts whatever goes wrong.

#include <csignal>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
using namespace std::chrono_literals;
using Logs = MusterRun;

TEST_F(Logs, OpeningStderrByNameKeepsWhatCameBefore) {
  env["TESTS"] = "Any.Passes Any.Reopens Later.Passes";
  for (const char* binary : {"varying", "varying_plain"}) {
    ASSERT_EQ(run(binary, "*", {}, 2), 0);
    EXPECT_THAT(log(1), ContainsRegex("inside Any.Passes.*written by name.*inside Later.Passes"));
  }
}

TEST_F(Logs, AFinishedGroupsLogSurvivesAKilledRunner) {
  write("topo.txt", "\tGPU0\tGPU1\nGPU0\t X \tSYS\nGPU1\tSYS\t X \n");
  env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  env["TESTS"] = "First.Waits Second.Passes";
  // Both groups have a rank 0, and the one that never ends has opened that log first.
  Process runner(
      run_command("varying", "*", {"--topology", "topo.txt", "--needs", "max_ranks=1"}, 2), dir,
      env);
  const auto has_both = AllOf(HasSubstr("inside First.Waits"), HasSubstr("inside Second.Passes"));
  EXPECT_TRUE(eventually([&] { return Value(log(0), has_both); }, 30s));
  kill(runner.pid(), SIGKILL);
  EXPECT_EQ(runner.wait(30s).code, 128 + SIGKILL);
  EXPECT_THAT(log(0), has_both);
}

TEST_F(Logs, AReportInAnotherFolderShowsThoseOfItsOwnRun) {
  env["TESTS"] = "Reported.Fails Unrelated.Passes";
  ASSERT_EQ(muster("run", {program("varying"), "--gtest_filter=Reported.*", "-o", "first"}), 1);
  ASSERT_EQ(run("varying", "Unrelated.*"), 0);
  EXPECT_EQ(muster("report", {"first", "-o", out}), 1);
  EXPECT_THAT(contents(out / "report.html"),
              AllOf(HasSubstr("inside Reported.Fails"), Not(HasSubstr("inside Unrelated"))));
  EXPECT_EQ(log(0), contents(dir / "first/ranks/rank-0.log"));
  EXPECT_FALSE(exists(out / "ranks/rank-3.log") || exists(out / "journal.jsonl"));
}

TEST_F(Logs, AListenerThatThrowsLosesNeitherTheFailureNorTheTearDown) {
  env["TESTS"] = "Any.Fails Later.Passes";
  for (const char* fault : {"early listener", "late listener"}) {
    env["FAULT"] = fault;
    EXPECT_EQ(run("varying", "*", {"--gtest_fail_fast"}, 2), 1);
    EXPECT_EQ(outcomes(), (Outcomes{{"Any.Fails", "failed"}, {"Later.Passes", "not_run"}}));
    EXPECT_THAT(entry("Any.Fails").message, HasSubstr("the real cause")) << fault;
    EXPECT_THAT((Words{log(0), log(1)}), Each(HasSubstr("torn down"))) << fault;
  }
}

#ifdef CAN_CHECK_MEMORY
TEST_F(Logs, ASanitizersReportIsInTheMessageOfItsTest) {
  env["TESTS"] = "Heap.Overruns Later.Fails";
  env["ASAN_OPTIONS"] = "detect_leaks=0";
  EXPECT_EQ(run("varying_asan", "*", {}, 1), 1);
  EXPECT_THAT(entry("Heap.Overruns").message,
              AllOf(HasSubstr("ERROR: AddressSanitizer: heap-buffer-overflow"),
                    HasSubstr("SUMMARY: AddressSanitizer")));
  EXPECT_THAT(entry("Later.Fails").message, Not(HasSubstr("Sanitizer")));
}
#endif

}  // namespace
}  // namespace muster::testing_support
