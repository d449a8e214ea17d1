// However a run ends, it leaves no process behind and no false verdict.

#include <csignal>
#include <fstream>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
using namespace std::chrono_literals;

class Endings : public MusterRun {
 protected:
  /// Sends the signal while one rank is stopped, all ignore SIGTERM, and one has left a daemon.
  int interrupt(int signal, bool whole_group = false) {
    remove(dir / "daemon");
    Process runner(run_command("faulty", "Before.*:Fault.WaitsToBeKilled:Later.*", {}, 4), dir,
                   env);
    EXPECT_TRUE(eventually([&] { return exists(dir / "daemon"); }, 30s));
    kill(whole_group ? -runner.pid() : runner.pid(), signal);
    const int code = runner.wait(30s).code;
    said = runner.output();
    EXPECT_TRUE(eventually([&] { return live_processes().empty(); }, 20s));
    return code;
  }

  Words in_shell(const std::string& script, const Words& command) {
    Words words = {"bash", "-c", script, "bash"};
    words.insert(words.end(), command.begin(), command.end());
    return words;
  }

  const Outcomes cut_short = {{"Before.Passes", "passed"},
                              {"Fault.WaitsToBeKilled", "not_run"},
                              {"Later.Passes", "not_run"}};
};

TEST_F(Endings, ASignalReportsWhatHadFinishedAndSparesBystanders) {
  Process bystander({"sleep", "600"}, dir);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    EXPECT_EQ(interrupt(signal, signal == SIGINT), 128 + signal);
    EXPECT_EQ(verdict(), "interrupted");
    EXPECT_EQ(outcomes(), cut_short);
  }
  EXPECT_EQ(muster("report", {out}), 1);
  EXPECT_EQ(bystander.wait(0s).code, -1);
}

TEST_F(Endings, AKilledRunLeavesNoVerdictAndCanBeReported) {
  for (const bool whole_group : {false, true}) {
    ASSERT_EQ(run("ordinary", "Pass.*"), 0);
    EXPECT_EQ(interrupt(SIGKILL, whole_group), 128 + SIGKILL);
    EXPECT_FALSE(exists(out / "result.json") || exists(out / "junit.xml"));
    std::ofstream(out / "journal.jsonl", std::ios::app) << R"({"record":"ended","ca)";
    EXPECT_EQ(muster("report", {out}), 1);
    EXPECT_EQ(outcomes(), cut_short);
    EXPECT_TRUE(exists(out / "ranks/rank-3.xml"));
  }
}

TEST_F(Endings, AFailureInTheTestThatWasCutShortIsKept) {
  env["FAIL_FIRST"] = "1";
  for (const int signal : {SIGTERM, SIGKILL}) {
    interrupt(signal);
    EXPECT_EQ(muster("report", {out}), 1);
    EXPECT_THAT(entry("Fault.WaitsToBeKilled").blamed, ElementsAre(1));
    EXPECT_THAT(entry("Fault.WaitsToBeKilled").message, HasSubstr("the real cause"));
  }
}

TEST_F(Endings, AReportRebuildsAFinishedRunAsItWas) {
  ASSERT_EQ(run("faulty", "Fault.Aborts:Fault.FailsOnce:Fault.PrintsBadBytes:Later.*",
                {"--retries", "1"}),
            1);
  const auto before = entries();
  remove(out / "result.json");
  EXPECT_EQ(muster("report", {out}), 1);
  EXPECT_EQ(entries(), before);
}

TEST_F(Endings, AReportOverSeveralRunsGivesOneVerdict) {
  for (const char* filter : {"Pass.*", "Hardware.*", "Mixed.*"}) {
    out = dir / filter;
    run("ordinary", filter);
  }
  out = dir / "all";
  EXPECT_EQ(muster("report", {"Pass.*", "Hardware.*", "-o", out}), 0);
  EXPECT_THAT(entries(), SizeIs(5));
  EXPECT_EQ(muster("report", {"Pass.*", "Mixed.*", "-o", out}), 1);
  EXPECT_EQ(muster("report", {"Pass.*", "absent", "-o", out}), 2);
  EXPECT_THAT(said, HasSubstr("absent"));
}

TEST_F(Endings, AClosedStdoutDoesNotEndTheRun) {
  const Words command = run_command("ordinary", "Mixed.*", {}, 2);
  for (const char* script : {"set -o pipefail; \"$@\" | true", "\"$@\" >&- 2>&- <&-"}) {
    remove_all(out);
    EXPECT_EQ(call(in_shell(script, command)), 1) << script;
    EXPECT_EQ(entry("Mixed.Passes").outcome, "passed");
  }
}

TEST_F(Endings, ResultsThatCannotBeWrittenAreAnError) {
  const Words command = run_command("ordinary", "Pass.*:Typed/*", {}, 3);
  EXPECT_EQ(call(in_shell("(ulimit -f 1; \"$@\") | cat; exit $PIPESTATUS", command)), 3);
  EXPECT_THAT(said, HasSubstr("File too large"));
  write("file", "");
  EXPECT_EQ(run("ordinary", "Pass.*", {"--gtest_output=xml:file/copy.xml"}), 3);
  EXPECT_EQ(verdict(), "error");
  out = dir / "file" / "out";
  EXPECT_EQ(run("ordinary", "Pass.*"), 3);
  EXPECT_THAT(said, HasSubstr(out.string()));
}

TEST_F(Endings, AFullDiskIsAnError) {
  create_directory(out);
  const auto on_small_disk = [&](const std::string& size, const Words& command) {
    Words words = in_shell("mount -t tmpfs -o size=" + size + " tmpfs out && exec \"$@\"", command);
    words.insert(words.begin(), {"unshare", "--mount"});
    return call(words);
  };
  if (on_small_disk("4k", {"true"}) != 0)
    GTEST_SKIP() << "needs a mount namespace of its own: " << said;
  for (const char* size : {"4k", "16k", "24k"}) {
    EXPECT_EQ(on_small_disk(size, run_command("ordinary", "Pass.*", {}, 2)), 3) << size;
    EXPECT_THAT(said, HasSubstr("No space left on device"));
  }
}

TEST_F(Endings, TwoRunnersCannotShareAFolder) {
  Process first(run_command("faulty", "Harmless.WaitsForAMark", {}, 2), dir, env);
  ASSERT_TRUE(eventually([&] { return exists(dir / "waiting"); }, 30s));
  EXPECT_EQ(run("ordinary", "Mixed.*"), 2);
  write("go", "");
  EXPECT_EQ(first.wait(30s).code, 0);
  EXPECT_EQ(verdict(), "passed");
}

}  // namespace
}  // namespace muster::testing_support
