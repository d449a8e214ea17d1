// What clears a shaken failure, for --rerun-failed and for `muster report --latest`.

#include <sstream>

#include "core/model/shake.hpp"
#include "tests/shake/shake.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

TEST_F(Shake, ARerunOfTheFailuresShakesThemAgain) {
  ASSERT_EQ(run("lucky", "Lucky.TakesMemoryForZero", {"--shake"}, 1), 1);
  EXPECT_EQ(run("lucky", "*", {"--rerun-failed", "--shake-replay=0.e"}, 1), 2);
  EXPECT_THAT(said, HasSubstr("cannot go with --rerun-failed"));
  EXPECT_EQ(run("lucky", "*", {"--rerun-failed"}, 1), 1);
  EXPECT_EQ(run("lucky", "*", {"--rerun-failed", "--shake-only=streams"}, 1), 1);
}

TEST_F(Shake, ARerunOfAReplayIsThatReplay) {
  const std::string replay = "--shake-replay=all.s1.cold";
  ASSERT_EQ(run("lucky", "Sly.RacesForAnAnswerThatOutlivesIt", {replay}, 1), 1);
  EXPECT_EQ(run("lucky", "*", {"--rerun-failed"}, 1), 1);
  EXPECT_EQ(run("lucky", "*", {"--rerun-failed", "--shake"}, 1), 2);
  EXPECT_THAT(said, HasSubstr("Give --shake-replay all.s1.cold"));
  EXPECT_EQ(run("lucky", "*", {"--rerun-failed", replay}, 1), 1);
  EXPECT_EQ(run("lucky", "*", {"--rerun-failed", "--shake-replay=all.s1"}, 1), 2);
  env["MENDED"] = "1";
  EXPECT_EQ(run("lucky", "*", {"--rerun-failed"}, 1), 0);
}

TEST_F(Shake, ARunWithoutTheVariationDoesNotClearItsFailure) {
  const std::string test = "Lucky.TakesMemoryForZero";
  EXPECT_EQ(run("lucky", test, {"--shake", "-o", "runs/1"}, 1), 1);
  EXPECT_EQ(run("lucky", test, {"-o", "runs/2"}, 1), 0);
  EXPECT_EQ(run("lucky", test, {"--shake-only=streams", "-o", "runs/3"}, 1), 0);
  EXPECT_EQ(muster("report", {"runs", "--latest", "-o", out}), 1);
}

TEST_F(Shake, ARunThatCannotMakeTheVariationDoesNotClearItsFailure) {
  const std::string test = "Lucky.MissesAWait";
  EXPECT_EQ(run("lucky", test, {"--shake", "-o", "runs/1"}, 1), 1);
  env["CANNOT_LOAD"] = "1";
  EXPECT_EQ(run("lucky", test, {"--shake", "-o", "runs/2"}, 1), 0);
  EXPECT_EQ(muster("report", {"runs", "--latest", "-o", out}), 1);
  env.erase("CANNOT_LOAD");
  env["MENDED"] = "1";
  EXPECT_EQ(run("lucky", test, {"--shake", "-o", "runs/3"}, 1), 0);
  EXPECT_EQ(muster("report", {"runs", "--latest", "-o", out}), 0);
}

class ShakeRerun : public Shake {
 protected:
  /// Without -o, each run gets a folder of its own.
  int go(const std::string& mood, Words words, const std::string& binary = "lucky") {
    env["MOOD"] = mood;
    words.insert(words.begin(), {"-n1", "--output-root=runs", program(binary)});
    return muster("run", words);
  }
  int rerun(const std::string& mood = "") { return go(mood, {"--rerun-failed"}); }
  /// The plain binary as a command that writes {junit}.
  int go_as_command(const char* ranks, const std::string& filter, const char* option) {
    return muster("exec", {ranks, "--output-root=runs", option, "--", program("lucky_plain"),
                           filter, "--gtest_output=xml:{junit}"});
  }
  int latest() { return muster("report", {"runs", "--latest", "-o", out}); }

  /// As if the run in `out` had been killed after so many records.
  void cut_short(int records) const {
    std::istringstream journal(contents(out / "journal.jsonl"));
    std::string kept;
    for (std::string line; records-- > 0 && std::getline(journal, line);) kept += line + "\n";
    ASSERT_NE(journal.peek(), EOF) << "nothing was cut";
    write(out / "journal.jsonl", kept);
  }

  const std::string moody = "--gtest_filter=Sly.IsMoody";
};

TEST_F(ShakeRerun, WhatFailedAsItIsInAReplayIsClearedWithOrWithoutTheToken) {
  const std::string replay = "--shake-replay=all.m";
  for (const Words& again : {Words{"--rerun-failed"}, Words{"--rerun-failed", replay}}) {
    env.erase("MENDED");
    ASSERT_EQ(go("", {"--gtest_filter=Sly.FailsWithoutAGpu:*SharesMemory", replay}), 1);
    EXPECT_EQ(go("", again), 1);
    env["MENDED"] = "1";
    EXPECT_EQ(go("", again), 0);
    EXPECT_EQ(latest(), 0);
  }
}

TEST_F(ShakeRerun, AReplayThatHasNeverChangedAnythingStaysRed) {
  ASSERT_EQ(go("fails", {moody, "--shake-replay=all.s9"}), 1);
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(rerun(), 1);
    EXPECT_THAT(said, HasSubstr("all.s9 changed nothing"));
  }
}

TEST_F(ShakeRerun, AnotherBinarysRunDoesNotStandInForIt) {
  ASSERT_EQ(go("", {moody, "--shake"}), 1);
  out = dir / "runs" / "other";
  ASSERT_EQ(go("", {moody, "-o", out}, "lucky_plain"), 0);
  cut_short(static_cast<int>(std::ranges::count(contents(out / "journal.jsonl"), '\n')) - 1);
  EXPECT_EQ(go("", {moody, "--rerun-failed"}), 1);
  EXPECT_THAT(said, HasSubstr("when shaken"));
}

TEST_F(ShakeRerun, ShakingFromTheEnvironmentIsKeptToo) {
  env["MUSTER_FLAGS"] = "--shake";
  ASSERT_EQ(go("fails", {moody}), 1);
  env.erase("MUSTER_FLAGS");
  EXPECT_EQ(rerun(), 1);
  EXPECT_THAT(said, HasSubstr("when shaken"));
}

TEST_F(ShakeRerun, AKernelThatIsNowLeftAloneClearsNothing) {
  ASSERT_EQ(go("", {moody, "--shake-replay=all.c.d500000"}), 1);
  EXPECT_EQ(rerun("nests"), 1);
  EXPECT_THAT(said, HasSubstr("it failed with blocks before"));
  EXPECT_EQ(latest(), 1);
}

TEST_F(ShakeRerun, AFailureThatNeedsOtherTestsBringsThemBack) {
  for (const std::string tests : {"Company.LosesForTheNext:Company.PassesItOn", "InOrder.*"}) {
    SCOPED_TRACE(tests);
    env.erase("MENDED");
    ASSERT_EQ(go("", {"--gtest_filter=" + tests, "--shake"}), 1);
    EXPECT_EQ(rerun(), 1);
    EXPECT_THAT(said, HasSubstr("when shaken"));
    EXPECT_EQ(go("", {"--gtest_filter=*PassesItOn:*NeedsThat", "--rerun-failed"}), 1);
    EXPECT_EQ(latest(), 1);
    env["MENDED"] = "1";
    EXPECT_EQ(rerun(), 0);
    EXPECT_EQ(latest(), 0);
  }
}

TEST_F(ShakeRerun, AFailureThatNeedsNoOtherTestBringsBackNone) {
  ASSERT_EQ(go("", {moody + ":Sly.RacesAfter*", "--shake-only=memory,bounds", "-o", out}), 1);
  env["MENDED"] = "1";
  EXPECT_EQ(go("", {"--rerun-failed", "-o", out}), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"Sly.IsMoody", "passed"}}));
}

TEST_F(ShakeRerun, ARaceIsNotClearedByPushingItsStreamBeyondTheBudget) {
  ASSERT_EQ(go("", {"--gtest_filter=Sly.RacesAfterOtherStreams", "--shake"}), 1);
  env["STREAMS"] = "16";
  EXPECT_EQ(rerun(), 1);
  EXPECT_THAT(said, HasSubstr("some are now beyond --shake-budget"));
  EXPECT_EQ(latest(), 1);
  EXPECT_EQ(go("", {"--rerun-failed", "--shake-budget=24"}), 1);
  EXPECT_THAT(said, HasSubstr("when shaken"));
}

TEST_F(ShakeRerun, ACommandsCrashIsNotClearedBySkippingOneOfItsTests) {
  const auto exec = [&](const char* option) {
    return go_as_command("-n1", "--gtest_filter=*CrashesOnNewMemory:*SharesMemory", option);
  };
  ASSERT_EQ(exec("--shake-only=memory"), 1);
  env["SKIPS"] = "1";
  EXPECT_EQ(exec("--rerun-failed"), 1);
  EXPECT_THAT(said, HasSubstr("perhaps because of Sly.CrashesOnNewMemory"));
  EXPECT_EQ(latest(), 1);
  env.erase("SKIPS");
  env["MENDED"] = "1";
  EXPECT_EQ(exec("--rerun-failed"), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_F(ShakeRerun, AFaultThatNeedsTestsOfTwoSuitesBringsBackBoth) {
  ASSERT_EQ(go("", {"--gtest_filter=Company.LosesForTheNext:Elsewhere.*", "--shake"}), 1);
  EXPECT_EQ(rerun(), 1);
  EXPECT_THAT(said, HasSubstr("when shaken"));
}

TEST_F(ShakeRerun, AFaultThatNeedsTwoTestsIsClearedOnlyIfBothAreShaken) {
  ASSERT_EQ(go("", {"--gtest_filter=Company.LosesForTheNext:Company.PassesItOn", "--shake"}), 1);
  env["IDLES"] = "1";
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(rerun(), 1);
    EXPECT_THAT(said, HasSubstr("perhaps because of Company.LosesForTheNext with "));
    EXPECT_EQ(latest(), 1);
  }
  env.erase("IDLES");
  env["MENDED"] = "1";
  EXPECT_EQ(rerun(), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_F(ShakeRerun, ATestWhoseShakingWasCutShortIsASuspectToo) {
  ASSERT_EQ(go("", {"--gtest_filter=*AlwaysSpoils:*NeedsNoGpu", "--shake", "--gtest_fail_fast"}),
            1);
  env["SKIPS"] = "1";
  EXPECT_EQ(rerun(), 1);
  EXPECT_THAT(said, HasSubstr("perhaps because of Company.AlwaysSpoils"));
  EXPECT_EQ(latest(), 1);
  env.erase("SKIPS");
  env["MENDED"] = "1";
  EXPECT_EQ(rerun(), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_F(ShakeRerun, ACommandsTestThatDivergesWhenShakenIsClearedOnlyByThatVariation) {
  const auto exec = [&](const char* option) {
    return go_as_command("-n2", "--gtest_filter=*OnOneRank", option);
  };
  ASSERT_EQ(exec("--shake-only=memory"), 1);
  EXPECT_THAT(said, HasSubstr("passes as it is; fails when this holds NaN on rank 1"));
  env["IDLES"] = "1";
  EXPECT_EQ(exec("--rerun-failed"), 1);
  EXPECT_THAT(said, HasSubstr("it failed with memory before"));
  EXPECT_EQ(latest(), 1);
  env.erase("IDLES");
  env["MENDED"] = "1";
  EXPECT_EQ(exec("--rerun-failed"), 0);
  EXPECT_EQ(latest(), 0);
}

TEST(ShakeRecord, LacksWhatWasLeftOutButNotWhatTheTestNoLongerHas) {
  using shake::Record;
  const Record part{.tried = {"stream 1", "memory"}, .left_out = {"stream 1: in part, since"}};
  EXPECT_TRUE(part.lacks("stream 1"));
  EXPECT_TRUE(part.lacks("stream 1 from operation 3"));
  EXPECT_FALSE(part.lacks("stream 12"));
  Record ended{.tried = {"memory"}};
  ended.leave_out(Record::the_rest, "why");
  EXPECT_TRUE(ended.lacks("stream 1"));
  EXPECT_FALSE(ended.lacks("memory"));
  EXPECT_TRUE(Record{.left_out = {"it is a speed case"}}.lacks("blocks"));
  EXPECT_FALSE(Record{.left_out = {Record::has_no_variation}}.lacks("blocks"));
}

class ShakeReruns : public ShakeRerun, public WithParamInterface<const char*> {
 protected:
  void expect_found_again(const Words& words = {"--rerun-failed"}) {
    EXPECT_EQ(go("", words), 1);
    EXPECT_THAT(said, HasSubstr("when shaken"));
  }
};
INSTANTIATE_TEST_SUITE_P(, ShakeReruns,
                         Values("--shake", "--shake-only=memory", "--shake-replay=all.m"));

TEST_P(ShakeReruns, OnlyAPassInTheVariationClearsItsFailure) {
  ASSERT_EQ(go("", {moody + ":*SharesMemory", GetParam()}), 1);
  for (const char* mood : {"fails", "idles", "idles", "skips", "skips", "idles"}) {
    EXPECT_EQ(rerun(mood), 1) << mood;
    EXPECT_EQ(latest(), 1) << mood;
  }
  expect_found_again();
  env["MENDED"] = "1";
  EXPECT_EQ(rerun(), 0);
  EXPECT_EQ(rerun(), 4);
}

TEST_P(ShakeReruns, AMendedTestIsClearedInThePresentState) {
  ASSERT_EQ(go("", {moody, GetParam()}), 1);
  ASSERT_EQ(rerun("fails"), 1);
  ASSERT_EQ(go("idles", {moody + ":*SharesMemory", GetParam()}), 0);
  EXPECT_EQ(latest(), 1);
  ASSERT_EQ(go("fails", {moody, GetParam()}), 1);
  env["MENDED"] = "1";
  EXPECT_EQ(rerun(), 0);
  EXPECT_EQ(latest(), 0);
}

TEST_P(ShakeReruns, AFailureThatAFilterLeavesOutIsShakenLater) {
  ASSERT_EQ(go("", {moody + ":Sly.FailsWithoutAGpu", GetParam()}), 1);
  ASSERT_EQ(go("", {"--rerun-failed", "--gtest_filter=*WithoutAGpu"}), 1);
  expect_found_again();
}

TEST_P(ShakeReruns, AFailureOfAnotherBinaryInTheSameFolderIsShakenLater) {
  ASSERT_EQ(go("", {moody, GetParam(), "-o", out, program("lucky_plain")}), 1);
  ASSERT_EQ(go("fails", {"--rerun-failed", "-o", out}, "lucky_plain"), 1);
  expect_found_again({"--rerun-failed", "-o", out});
}

TEST_P(ShakeReruns, ARerunThatIsKilledForgetsNothing) {
  const Words again = {"--rerun-failed", moody, "-o", out};
  ASSERT_EQ(go("", {moody, GetParam(), "-o", out}), 1);
  for (const int records : {1, 2}) {
    ASSERT_EQ(go("fails", again), 1);
    cut_short(records);
    EXPECT_EQ(go("idles", again), 1);
    EXPECT_THAT(said, HasSubstr("it failed with memory before"));
    expect_found_again(again);
  }
}

TEST_P(ShakeReruns, ACommandsTestIsClearedOnlyByTheCommandsVariation) {
  const auto exec = [&](const char* mood, const char* option) {
    env["MOOD"] = mood;
    return go_as_command("-n1", moody, option);
  };
  ASSERT_EQ(exec("", GetParam()), 1);
  EXPECT_EQ(exec("fails", "--rerun-failed"), 1);
  EXPECT_EQ(exec("", "--rerun-failed"), 1);
  EXPECT_THAT(said, HasSubstr("when shaken"));
  env["MENDED"] = "1";
  EXPECT_EQ(exec("", "--rerun-failed"), 0);
  EXPECT_EQ(latest(), 0);
  env.erase("MENDED");
  ASSERT_EQ(exec("", GetParam()), 1);
  for (int again = 0; again < 2; ++again) EXPECT_EQ(exec("idles", "--rerun-failed"), 1);
  EXPECT_EQ(latest(), 1);
}

TEST_F(ShakeRerun, AnUnshakenFailureThatSkipsStaysRedToo) {
  ASSERT_EQ(go("fails", {moody + ":Sly.FailsWithoutAGpu"}), 1);
  env["MENDED"] = "1";
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(rerun("skips"), 1);
    EXPECT_THAT(said, HasSubstr("is now skipped or gone"));
  }
  EXPECT_EQ(rerun(), 0);
}

}  // namespace
}  // namespace muster::testing_support
