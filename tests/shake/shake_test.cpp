// --shake from end to end, on the stand-in driver.

#include "tests/shake/shake.hpp"

#include <csignal>

namespace muster::testing_support {
namespace {

using namespace testing;
using namespace std::chrono_literals;

class ShakeBinary : public Shake, public WithParamInterface<const char*> {
 protected:
  static bool has_rounds() {
#ifdef GTEST_FLAG_SET
    return true;
#else
    return GetParam() == std::string("lucky_plain");
#endif
  }
};
INSTANTIATE_TEST_SUITE_P(, ShakeBinary, Values("lucky", "lucky_plain"));

TEST_P(ShakeBinary, NamesTheCauseOfEachBugThatAnOrdinaryRunMisses) {
  ASSERT_EQ(run(GetParam(), "Lucky.*", {}, 2), 0);
  ASSERT_EQ(run(GetParam(), "Lucky.*", {"--shake", "--retries=1"}, 2), 1);
  const std::map<std::string, Words> findings = {
      {"MissesAWait",
       {"starts 10 ms late on rank 1:\n  set_ones on stream 1",
        line_of("launch(set_ones, first, {nullptr, x, count});\n  if"), "\nadd_one on stream 2",
        "then ran before it", "--shake-replay 1.s1.k2"}},
      {"TakesMemoryForZero",
       {"holds NaN on rank 1:\n  the new allocation of 260 bytes", line_of("float* x = has_bug")}},
      {"ReadsSharedMemory", {"the shared memory of ones_from_shared"}},
      {"ReadsPastTheEnd", {"ends at an unmapped page on rank 1:\n  the allocation of 256 bytes"}},
      {"ReadsBeforeTheStart", {"starts at an unmapped page on rank 1"}},
      {"WritesIntoTheSlack", {"wrote 4 bytes past the end of the allocation of 12 bytes"}}};
  for (const auto& [test, texts] : findings) {
    const Entry found = entry("Lucky." + test);
    EXPECT_THAT(found.outcome, AnyOf("failed", "crashed")) << test;
    EXPECT_THAT(found.blamed, ElementsAre(1)) << test;
    for (const std::string& text : texts) EXPECT_THAT(found.message, HasSubstr(text));
  }
  EXPECT_THAT(contents(out / "report.html"), HasSubstr("<rect class=\"late\""));

  const std::string written = contents(out / "result.json");
  ASSERT_EQ(muster("report", {out}), 1);
  EXPECT_EQ(contents(out / "result.json"), written);
  env["PATH"] = program("").append(":/usr/bin:/bin");
  for (const Entry& one : entries()) EXPECT_EQ(call({"sh", "-c", one.rerun}), 1) << one.rerun;
}

TEST_P(ShakeBinary, PassesTheMendedTestsAndSaysWhatItTried) {
  env["MENDED"] = "1";
  ASSERT_EQ(run(GetParam(), "Lucky.*", {"--shake"}, 2), 0);
  EXPECT_THAT(outcomes(), Each(Pair(_, "passed")));
  EXPECT_THAT(listed("Lucky.MissesAWait", "tried"),
              UnorderedElementsAre("memory", "bounds at the end", "bounds at the start", "stream 1",
                                   "stream 2", "rank 0", "rank 1"));
  EXPECT_THAT(said, HasSubstr("6 passed; 6 shaken"));
}

TEST_P(ShakeBinary, RaisesNoFalseAlarm) {
  ASSERT_EQ(run(GetParam(), "Odd.*", {"--shake", "--retries=1"}, 1), 0);
  EXPECT_THAT(outcomes(), UnorderedElementsAre(Pair("Odd.UsesNoGpu", "passed"),
                                               Pair("Odd.SharesMemory", "passed"),
                                               Pair("Odd.CountsLaunches", "passed"),
                                               Pair("Odd.RunsOncePerProcess", "passed"),
                                               Pair("Odd.RunsOnlyOnce", "flaky")));
  EXPECT_TRUE(shaken("Odd.UsesNoGpu").is_null());
  EXPECT_TRUE(shaken("Odd.RunsOnlyOnce").is_null());
  EXPECT_EQ(shaken("Odd.SharesMemory").at("unfenced"), 1);
  EXPECT_THAT(listed("Odd.CountsLaunches", "left_out"), Contains(HasSubstr("even harmlessly")));
  EXPECT_THAT(listed("Odd.RunsOncePerProcess", "tried"), Contains("stream 1"));
}

// A race on a busy GPU looks the same.
TEST_P(ShakeBinary, ATestThatFailsWhenItRunsAgainIsRedWithoutRetries) {
  ASSERT_EQ(run(GetParam(), "Odd.*", {"--shake"}, 1), 1);
  EXPECT_THAT(outcomes(), UnorderedElementsAre(Pair("Odd.UsesNoGpu", "passed"),
                                               Pair("Odd.SharesMemory", "passed"),
                                               Pair("Odd.CountsLaunches", "passed"),
                                               Pair("Odd.RunsOncePerProcess", "passed"),
                                               Pair("Odd.RunsOnlyOnce", "failed")));
  EXPECT_THAT(entry("Odd.RunsOnlyOnce").message, HasSubstr("keeps failing when it runs again"));
}

TEST_P(ShakeBinary, AFailureThatChanceHasConfirmedIsRedAndNamesNoAllocation) {
  const std::string test = "Sly.IsUnlucky";
  env["UNLUCKY"] = ".xxxxx";
  ASSERT_EQ(run(GetParam(), test, {"--shake-only=memory", "--retries=2"}, 1), 1);
  EXPECT_THAT(entry(test).message, AllOf(HasSubstr("cannot be narrowed"), Not(HasSubstr("NaN"))));
  EXPECT_THAT(entry(test).rerun, Not(HasSubstr("--shake-replay")));
}

TEST_P(ShakeBinary, ATestThatNeedsEarlierOnesIsShakenAfterThem) {
  const std::string test = "InOrder.NeedsThat";
  ASSERT_EQ(run(GetParam(), "InOrder.*", {"--shake"}, 2), 1);
  EXPECT_THAT(entry(test).message,
              HasSubstr("holds NaN on rank 1:\n  the new allocation of 52 bytes"));
  EXPECT_THAT(entry(test).rerun, HasSubstr("InOrder.Prepares:InOrder.NeedsThat"));
  env["MENDED"] = "1";
  ASSERT_EQ(run(GetParam(), "InOrder.*", {"--shake", "--fail-on-flaky"}, 2), 0);
  EXPECT_THAT(listed(test, "tried"), IsSupersetOf({"memory", "stream 1", "rank 1"}));
  EXPECT_THAT(listed(test, "left_out"), ElementsAre(HasSubstr("without the tests before it")));
  env["PREPARES_ONCE"] = "1";
  ASSERT_EQ(run(GetParam(), "InOrder.*", {"--shake"}, 2), 1);
  EXPECT_THAT(entry(test).message, HasSubstr("keeps failing when it runs again by itself"));
}

TEST_P(ShakeBinary, ATestThatUsesTheGpuOnceInAProcessLosesNeitherFailureNorVariation) {
  const std::string test = "Sly.IsUnluckyAndRacesOnlyInItsFirstRun";
  env["UNLUCKY"] = ".x";
  ASSERT_EQ(run(GetParam(), test, {"--shake"}, 1), 1);
  EXPECT_THAT(entry(test).message, HasSubstr("late:\n  set_ones on stream 1"));
  env["MENDED"] = "1";
  for (const char* option : {"--shake", "--shake-replay=all.s1"}) {
    write("runs", "");
    ASSERT_EQ(run(GetParam(), test, {option}, 1), 1) << option;
    EXPECT_THAT(entry(test).message, HasSubstr("bad luck"));
    EXPECT_THAT(listed(test, "tried"), Contains("stream 1"));
  }
}

TEST_P(ShakeBinary, DelaysComeAfterARunThatHasLoadedTheKernelsAndLeftNoAnswers) {
  if (!has_rounds()) GTEST_SKIP() << "GoogleTest 1.11 starts anew for each variation";
  env["REUSES"] = "1";
  for (const char* test : {"Sly.Loads*", "Sly.RacesFor*", "Sly.RacesOnly*"}) {
    EXPECT_EQ(run(GetParam(), test, {}, 1), 0) << test;
    EXPECT_EQ(run(GetParam(), test, {"--shake-only=streams"}, 1), 1) << test;
    EXPECT_THAT(said, HasSubstr("late:\n    set_ones on stream 1"));
  }
}

TEST_P(ShakeBinary, VariationsShareTheirProcesses) {
  if (!has_rounds()) GTEST_SKIP() << "GoogleTest 1.11 starts anew for each variation";
  env["MENDED"] = "1";
  ASSERT_EQ(run(GetParam(), "Lucky.*", {"--shake"}, 2), 0);
  // As they are, for memory, and for the delays of one stream and of two.
  EXPECT_THAT(log(0), Not(ContainsRegex("(==== muster starts.*){5}")));
  EXPECT_THAT(log(0), Not(HasSubstr("left out by the runner")));
}

class ShakeStubbornBinary : public Shake {
 protected:
  /// As if its `main` set this flag.
  int shake_with(const std::string& flag, Words options) {
    write("own", "#!/bin/sh\nexec " + program("lucky_plain") + " \"$@\" " + flag + "\n");
    std::filesystem::permissions(dir / "own", std::filesystem::perms::owner_all);
    options.insert(options.end(), {"./own", "-n2", "--shake", "-o", out});
    return muster("run", options);
  }
};

TEST_F(ShakeStubbornBinary, WithTooFewRoundsStartsAnewForEachVariation) {
  const Words options = {"--gtest_filter=*MissesAWait", "--fail-on-flaky"};
  EXPECT_EQ(shake_with("--gtest_repeat=1", options), 1);
  EXPECT_THAT(said, HasSubstr("--shake-replay 1.s1.k2.cold"));
  env["MENDED"] = "1";
  for (const char* flag : {"--gtest_repeat=1", "--gtest_repeat=2"}) {
    ASSERT_EQ(shake_with(flag, options), 0) << flag;
    EXPECT_THAT(listed("Lucky.MissesAWait", "tried"), SizeIs(7));
  }
}

TEST_F(ShakeStubbornBinary, ThatCannotRunATestAloneStillFailsIt) {
  EXPECT_EQ(shake_with("--gtest_filter=*ForZero:*TheSlack", {"--retries=1"}), 1);
  EXPECT_EQ(entry("Lucky.TakesMemoryForZero").outcome, "failed");
  EXPECT_THAT(said, HasSubstr("fails with memory. That cannot be narrowed down"));
  EXPECT_EQ(entry("Lucky.WritesIntoTheSlack").outcome, "not_run");
}

TEST_F(Shake, BugsThatReachPastOneRunAreFound) {
  ASSERT_EQ(run("lucky", "Sly.Fails*:Sly.Skips*", {"--shake-only=memory"}, 1), 1);
  EXPECT_EQ(entry("Sly.FailsTheTearDown").outcome, "failed");
  EXPECT_THAT(said, HasSubstr("not shaken: memory: the test then skipped itself"));
  env["REUSES"] = "1";
  for (const char* test : {"Sly.Abandons*", "Sly.Finds*", "Sly.Overruns*"}) {
    EXPECT_EQ(run("lucky", test, {}, 1), 0) << test;
    EXPECT_EQ(run("lucky", test, {"--shake"}, 1), 1) << test;
  }
}

TEST_F(Shake, ARaceInAGraphForTheDeviceIsRedEvenIfTheShortestDelayLosesIt) {
  const std::string test = "NodeByNode.MissesAnEdgeInAGraphForTheDevice";
  env["CLOSE_RACE"] = "1";
  ASSERT_EQ(run("lucky", test, {"--shake-only=streams", "--retries=1"}, 1), 1);
  EXPECT_THAT(entry(test).message, AllOf(HasSubstr("passes as it is"), HasSubstr("first is 1")));
  EXPECT_EQ(run("lucky", test, {"--rerun-failed", "--shake-only=memory"}, 1), 1);
}

TEST_F(Shake, ManagedMemoryAndGraphsBuiltNodeByNodeAreShaken) {
  const std::string tests = "*ManagedMemory*:NodeByNode.*";
  ASSERT_EQ(run("lucky", tests, {}, 1), 0);
  ASSERT_EQ(run("lucky", tests, {"--shake"}, 1), 1);
  EXPECT_THAT(entry("Sly.TrustsManagedMemory").message,
              HasSubstr("holds NaN:\n  the new allocation of 60 bytes"));
  EXPECT_THAT(entry("NodeByNode.MissesAnEdge").message,
              AllOf(HasSubstr("this starts 10 ms late:\n  set_ones on stream 1"),
                    HasSubstr(line_of("void* writer"))));
  EXPECT_THAT(entry("NodeByNode.ReadsSharedMemory").message,
              HasSubstr("the shared memory of a graph"));
  EXPECT_THAT(entry("NodeByNode.MissesAnEdgeInAGraphForTheDevice").message,
              HasSubstr("late:\n  set_ones on stream 1"));
  EXPECT_THAT(entry("NodeByNode.MissesAnEdgeInItsLastTurn").message,
              HasSubstr("late:\n  add_one on stream 1"));
  env["MENDED"] = "1";
  ASSERT_EQ(run("lucky", tests, {"--shake"}, 1), 0);
  // Its nodes are now one chain, and its launch has a stream.
  EXPECT_THAT(listed("NodeByNode.MissesAnEdge", "tried"),
              ElementsAre("memory", _, _, "stream 1", "stream 2"));
  EXPECT_THAT(listed("NodeByNode.HasALoop", "left_out"),
              ElementsAre(StartsWith("stream 1: in part, since a delay that its graph repeats")));
  EXPECT_THAT(listed("NodeByNode.IsLaunchedOften", "left_out"), IsEmpty());
}

class ShakeCommandWithTests : public Shake {
 protected:
  int shake(const std::string& filter, Words words = {}) {
    write("known", "*ForZero:*NeedsThat until 9999-01-01\n");
    words.insert(words.begin(), {"-n1", "--shake", "--quarantine=known", "-o", out, "--"});
    words.insert(words.end(), {program("lucky_plain"), "--gtest_filter=" + filter,
                               "--gtest_output=xml:{junit}"});
    return muster("exec", words);
  }
};

TEST_F(ShakeCommandWithTests, AQuarantinedTestDoesNotHideTheOthers) {
  // The first fails when it is shaken, and the second as it is.
  for (const std::string known : {"Lucky.TakesMemoryForZero", "InOrder.NeedsThat"}) {
    EXPECT_EQ(shake(known + ":*MissesAWait"), 1);
    EXPECT_EQ(entry("Lucky.MissesAWait").outcome, "failed");
    EXPECT_EQ(entry(known).outcome, "failed");
    EXPECT_THAT(entry(known).message, Not(HasSubstr("late")));
    EXPECT_EQ(shake(known + ":*SharesMemory"), 0);
    EXPECT_EQ(entry(known).outcome, "failed");
    EXPECT_THAT(listed("exec.lucky_plain", "tried"), Contains("stream 1"));
  }
}

TEST_F(ShakeCommandWithTests, AQuarantinedTestDoesNotHideWhatOnlyTheShakerSees) {
  EXPECT_EQ(shake("InOrder.NeedsThat:*WritesIntoTheSlack"), 1);
  EXPECT_THAT(entry("exec.lucky_plain").message, HasSubstr("the allocation of 12 bytes"));
}

TEST_F(ShakeCommandWithTests, OnlyTheCommandCountsAsShaken) {
  ASSERT_EQ(shake("*UsesNoGpu:*SharesMemory"), 0);
  EXPECT_TRUE(shaken("Odd.UsesNoGpu").is_null());
  EXPECT_THAT(said, HasSubstr("3 passed; 1 shaken"));
}

TEST_F(ShakeCommandWithTests, ATestThatAVariationDidNotRunIsNamed) {
  ASSERT_EQ(shake("*SkipsAtNaN:*SharesMemory"), 0);
  EXPECT_THAT(listed("exec.lucky_plain", "left_out"),
              ElementsAre(AllOf(StartsWith("memory: in part"), EndsWith("Sly.SkipsAtNaN"))));
  write("fewer", R"(case $MUSTER_SHAKE in all.m) more= ;; *) more=Odd.UsesNoGpu ;; esac
exec "$@" --gtest_filter=Odd.SharesMemory:$more)");
  ASSERT_EQ(shake("*", {"sh", "fewer"}), 0);
  EXPECT_THAT(listed("exec.sh", "left_out"), ElementsAre(EndsWith("Odd.UsesNoGpu")));
}

TEST_F(Shake, TheKindsAndTheBudgetLimitIt) {
  ASSERT_EQ(run("lucky", "Lucky.MissesAWait", {"--shake-only=memory,bounds", "--shake-budget=2"}),
            0);
  EXPECT_THAT(listed("Lucky.MissesAWait", "tried"), ElementsAre("memory", "bounds at the end"));
  EXPECT_THAT(listed("Lucky.MissesAWait", "left_out"),
              ElementsAre("bounds at the start: beyond --shake-budget"));
}

TEST_F(Shake, ATestThatTheShakerCannotActOnIsNotShownAsShaken) {
  env["CANNOT_LOAD"] = "1";
  ASSERT_EQ(run("lucky", "Lucky.MissesAWait", {"--shake-only=streams"}, 1), 0);
  EXPECT_TRUE(shaken("Lucky.MissesAWait").is_null());
  EXPECT_THAT(said,
              AllOf(HasSubstr("the shaker's own call gave"), HasSubstr("nothing could be shaken")));
}

TEST_F(Shake, ACommandIsShakenWhole) {
  const auto exec = [&](const std::string& test) {
    return muster("exec", {"-n2", "--shake", "-o", out, "--", "sh", "-c",
                           program("lucky_plain") + " --gtest_filter=" + test + " && true"});
  };
  ASSERT_EQ(exec("Lucky.MissesAWait"), 1);
  EXPECT_THAT(entries().at(0).message, HasSubstr("on rank 1:\n  set_ones on stream 1"));
  EXPECT_EQ(exec("Lucky.WritesIntoTheSlack"), 1);
  EXPECT_EQ(exec("Odd.SharesMemory"), 0);
}

/// From its first sham on, the test fails by chance as often as each sham, or then as it is too.
class ShakeUnluckySham : public Shake, public WithParamInterface<int> {
 protected:
  ShakeUnluckySham() { env["UNLUCKY"] = "....." + std::string(GetParam(), 'x'); }
};

INSTANTIATE_TEST_SUITE_P(, ShakeUnluckySham, Values(6, 100));

TEST_P(ShakeUnluckySham, DoesNotExcuseAFailureAtAnotherLine) {
  const std::string test = "Sly.IsUnluckyAndTakesMemoryForZero";
  ASSERT_EQ(run("lucky", test, {"--shake-only=memory", "--retries=1"}, 1), 1);
  EXPECT_THAT(entry(test).message, AllOf(HasSubstr("fails with memory"), HasSubstr("nan")));
}

TEST_P(ShakeUnluckySham, DoesNotExcuseAnotherTestOfACommand) {
  ASSERT_EQ(muster("exec", {"-n1", "--shake-only=memory", "--retries=1", "-o", out, "--",
                            program("lucky_plain"), "--gtest_output=xml:{junit}",
                            "--gtest_filter=Sly.IsUnlucky:Lucky.TakesMemoryForZero"}),
            1);
  EXPECT_THAT(entry("Lucky.TakesMemoryForZero").message, HasSubstr("fails with memory"));
  EXPECT_THAT(outcomes(), Contains(Pair("Sly.IsUnlucky", "passed")));
}

TEST_F(Shake, AMergeOfTheRanksFilesKeepsWhatWasShaken) {
  ASSERT_EQ(run("lucky", "*ForZero:*SharesMemory:*UsesNoGpu", {"--shake", "--shake-budget=3"}, 2),
            1);
  const std::vector before = {shaken("Lucky.TakesMemoryForZero"), shaken("Odd.SharesMemory")};
  const std::string ranks = out / "ranks";
  out = dir / "merged";
  ASSERT_EQ(muster("merge", {ranks + "/rank-0.xml", ranks + "/rank-1.xml", "-o", out}), 1);
  EXPECT_THAT(said, AllOf(HasSubstr("when shaken"), HasSubstr("2 shaken (2 in part), 1 not")));
  EXPECT_EQ(before, (std::vector{shaken("Lucky.TakesMemoryForZero"), shaken("Odd.SharesMemory")}));
}

TEST_F(Shake, AConfirmedFailureOutlivesARunThatEndsWhileItIsNarrowedDown) {
  write("waits", R"(case $MUSTER_SHAKE in *watch*) touch narrowing; exec sleep 600 ;; esac
exec "$@" --gtest_filter=Lucky.MissesAWait)");
  const Words command = {"-n2", "--shake", "-o", out, "--", "sh", "waits", program("lucky_plain")};
  for (const int signal : {SIGTERM, SIGKILL}) {
    remove(dir / "narrowing");
    Words words = {program("muster"), "exec"};
    words.insert(words.end(), command.begin(), command.end());
    Process runner(words, dir, env);
    ASSERT_TRUE(eventually([&] { return exists(dir / "narrowing"); }, 60s));
    kill(runner.pid(), signal);
    EXPECT_EQ(runner.wait(30s).code, 128 + signal);
    EXPECT_TRUE(eventually([&] { return live_processes().empty(); }, 20s));
    ASSERT_EQ(muster("report", {out}), 1);
    const Entry found = entry("exec.sh");
    EXPECT_EQ(found.outcome, "failed");
    EXPECT_THAT(found.blamed, ElementsAre(1));
    EXPECT_THAT(found.message, AllOf(HasSubstr("fails when shaken"), HasSubstr("--shake-replay ")));
    EXPECT_THAT(shaken("exec.sh").at("replay").get<std::string>(), HasSubstr(".s1"));
  }
}

TEST_F(Shake, BadOptionsAreRefusedByName) {
  const std::map<Words, std::string> refusals = {
      {{"--shake-only=stream"}, "not 'stream'"},
      {{"--shake-replay=1.s0"}, "not '1.s0'"},
      {{"--shake-replay=55.m"}, "rank 55"},
      {{"--shake-budget=3"}, "needs --shake"},
      {{"--shake", "--no-preload"}, "cannot go with --no-preload"},
      {{"--shake", "--stress=1"}, "cannot go with --stress"}};
  for (const auto& [options, says] : refusals) {
    EXPECT_EQ(run("lucky", "*", options), 2) << says;
    EXPECT_THAT(said, HasSubstr(says));
  }
}

}  // namespace
}  // namespace muster::testing_support
