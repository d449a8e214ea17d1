// --against, for binaries that are run directly.

#include "tests/end_to_end/against.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
namespace fs = std::filesystem;

TEST_F(Against, JudgesByTwoPercentAndBlamesTheStraggler) {
  EXPECT_EQ(against("A.same:a=100,b=100 A.plain: A.slow:c=100",
                    "A.same:a=101,b=90 A.plain: A.slow:c=103", {"-n3"}),
            1);
  EXPECT_EQ(outcomes(),
            (Outcomes{{"A.same", "passed"}, {"A.plain", "passed"}, {"A.slow", "failed"}}));
  EXPECT_THAT(entry("A.slow").blamed, ElementsAre(2));
  EXPECT_THAT(entry("A.slow").message, HasSubstr("\"c\" is slower: +3.0% [+3.0%, +3.0%]"));
  EXPECT_THAT(entry("A.slow").rerun, HasSubstr("--against old"));
  EXPECT_THAT(log(2), HasSubstr("muster starts the old new"));
  for (const bool is_rebuilt : {false, true}) {
    if (is_rebuilt) muster("report", {out});
    EXPECT_THAT(contents(out / "summary.md"), HasSubstr("timed against old"));
    EXPECT_THAT((Words{kind("a"), kind("b"), kind("c")}),
                ElementsAre("unchanged", "faster", "slower"));
    const nlohmann::json standing = measurement("c").at("standing");
    for (const char* field : {"change", "low", "high"}) EXPECT_NEAR(standing.at(field), 0.03, 1e-9);
    EXPECT_NEAR(standing.at("baseline"), 100e-6, 1e-12);
    EXPECT_EQ(standing.at("uncertain"), false);
    EXPECT_EQ(measurement("c").at("process_medians").size(), 3U);
  }
  EXPECT_EQ(against("A.a:x=100", "A.a:x=103", {"--tolerance=4"}), 0);
}

TEST_F(Against, ACostOnEveryTenthCallIsSlowerByTheMean) {
  EXPECT_EQ(against("A.a:x=100", "A.a:x=100+500"), 1);
  EXPECT_NEAR(change("x"), 0.5, 0.1);
  EXPECT_EQ(measurement("x").at("standing").at("of_mean"), true);
  EXPECT_THAT(said, HasSubstr("against the old build's mean of 100.0 µs"));
  EXPECT_EQ(against("A.a:x=100+500", "A.a:x=100+500"), 0);
  EXPECT_EQ(against("A.a:x=100", "A.a:x=100+10"), 0);
}

TEST_F(Against, ASmallerProblemHidesNoSlowdown) {
  EXPECT_EQ(against("A.a:x=100F8B8", "A.a:x=60F4B8"), 1);
  EXPECT_THAT(said, AllOf(HasSubstr("\"x\" is slower: +20.0%"), HasSubstr("scaled to the 50")));
  EXPECT_EQ(against("A.a:x=100F8", "A.a:x=50+500F4"), 1);
  EXPECT_EQ(against("A.a:x=100F8", "A.a:x=60"), 1);
  EXPECT_THAT(said, HasSubstr("no longer states the old build's flops or bytes"));
  EXPECT_EQ(against("A.a:x=100B8", "A.a:x=60B4"), 1);
  EXPECT_EQ(against("A.a:x=100F8", "A.a:x=50F4"), 0);
  EXPECT_EQ(against("A.a:x=100F8B8", "A.a:x=100F8B4"), 0);
}

TEST_F(Against, TheEstimateDecidesWhenTimeIsUp) {
  EXPECT_EQ(against("A.a:x=100", "A.a:x=110/95", {"--against-time=0"}), 1);
  EXPECT_EQ(measurement("x").at("standing").at("uncertain"), true);
  EXPECT_THAT(entry("A.a").message, HasSubstr("slower (uncertain): +10.0%"));
  EXPECT_EQ(against("A.a:x=100", "A.a:x=110/95", {"--against-time=0"}), 0);
  EXPECT_THAT(said, HasSubstr("faster (uncertain): -5.0%"));
}

TEST_F(Against, NoTurnIsTakenWhileTheOtherBuildSetsUp) {
  EXPECT_EQ(against("A.a:busy,x=100,y=100", "A.a:x=100,busy,y=100"), 0);
  for (const char* name : {"x", "y"}) {
    EXPECT_NEAR(change(name), 0, 1e-9);
    EXPECT_NEAR(measurement(name).at("p95"), 100e-6, 1e-12);
  }
}

TEST_F(Against, MeasurementsAreMatchedInAnyOrder) {
  EXPECT_EQ(against("B.b:z=300 A.a:y=200,x=100", "A.a:added=5,x=100,y=100 N.n:n=1 B.b:z=600"), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"A.a", "passed"}, {"N.n", "passed"}, {"B.b", "failed"}}));
  EXPECT_THAT((std::vector{change("x"), change("y"), change("z")}),
              Pointwise(DoubleNear(1e-9), {0.0, -0.5, 1.0}));
  EXPECT_THAT((Words{kind("added"), kind("n")}), Each("no_baseline"));
}

TEST_F(Against, WhatOnlyTheOldBuildMeasuresIsRed) {
  const std::string old = "A.a:lost=1,x=100 A.b:y=1 A.c:z=1 A.gone:w=1 A.idle: A.broken:crash";
  const std::string now = "A.a:x=100 A.b: A.c:skip";
  EXPECT_EQ(against(old, now), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"A.a", "failed"},
                                  {"A.b", "failed"},
                                  {"A.c", "failed"},
                                  {"(old A.gone)", "not_run"},
                                  {"(old A.broken)", "not_run"}}));
  EXPECT_THAT(entry("A.a").message, HasSubstr("the old build measures \"lost\""));
  EXPECT_EQ(kind("x"), "unchanged");
  EXPECT_THAT(entry("(old A.gone)").message, HasSubstr("measures \"w\""));
  EXPECT_EQ(against(old, now, {"--gtest_filter=A.gone"}), 1);
  write("accepted", "A.* until 9999-01-01\n");
  EXPECT_EQ(against(old + " B.b:", now + " B.b:", {"--quarantine=accepted"}), 0);
}

TEST_F(Against, WhatATestMeasuresBeforeItSkipsIsCompared) {
  EXPECT_EQ(
      against("A.a:a=100 A.b:b=100,skip A.c:c=100,skip A.d:skip A.e:e=1,f=1",
              "A.a:a=200,skip A.b:b=200,skip A.c:c=100,skip A.d:d=1,skip A.e:e=1,skip", {"-n2"}),
      1);
  EXPECT_EQ(outcomes(), (Outcomes{{"A.a", "failed"},
                                  {"A.b", "failed"},
                                  {"A.c", "skipped"},
                                  {"A.d", "failed"},
                                  {"A.e", "failed"}}));
  EXPECT_THAT((Words{kind("a"), kind("b"), kind("c")}),
              ElementsAre("slower", "slower", "unchanged"));
}

TEST_F(Against, ShardsThatTogetherCompareNothingAreRed) {
  const auto report_on_shards = [&](const std::string& old_script) {
    fs::remove_all(dir / "runs");
    for (const std::string shard : {"0", "1"}) {
      EXPECT_EQ(against(old_script, "A.a:x=1 A.b:y=1",
                        {"--gtest_total_shards=2", "--gtest_shard_index=" + shard, "-o",
                         "runs/" + shard}),
                0);
    }
    return muster("report", {"runs", "-o", out});
  };
  EXPECT_EQ(report_on_shards("A.a:x=1 A.b:"), 0);
  EXPECT_EQ(report_on_shards("A.a: A.b:"), 1);
  EXPECT_THAT(entry("(old build)").message, HasSubstr("nothing was compared"));
}

TEST_F(Against, AnOldBuildThatGoesWrongFailsOnlyTheTestsThatMeasure) {
  EXPECT_EQ(against("A.crash:crash A.amid:b=1! A.late:c=1,fail A.skip:skip A.mended:crash A.ok:e=1",
                    "A.crash:a=1 A.amid:b=1 A.late:c=1 A.skip:d=1 A.mended: A.ok:e=1", {"-n2"}),
            1);
  for (const auto& [test, says] : Outcomes{{"A.crash", "SIGABRT"},
                                           {"A.amid", "SIGABRT"},
                                           {"A.late", "wrong sum"},
                                           {"A.skip", "not today"}}) {
    EXPECT_EQ(entry(test).outcome, "failed") << test;
    EXPECT_THAT(entry(test).message, AllOf(HasSubstr("could not be compared"), HasSubstr(says)));
  }
  EXPECT_EQ(entry("A.mended").outcome, "passed");
  EXPECT_THAT(said, HasSubstr("in the old build, A.mended has the outcome \"crashed\""));
  EXPECT_EQ(entry("A.ok").outcome, "passed");
  EXPECT_EQ(kind("e"), "unchanged");
}

TEST_F(Against, WaitingForAnOldBuildThatHangsIsNoTimeOut) {
  EXPECT_EQ(against("A.a:hang", "A.a:x=1", {"--needs=timeout=3"}), 1);
  EXPECT_EQ(entry("A.a").outcome, "failed");
  EXPECT_THAT(entry("A.a").message, HasSubstr("the old build's outcome was \"timed out\""));
}

TEST_F(Against, TheNewBuildsOwnFaultsKeepTheirOutcomeAndBlame) {
  EXPECT_EQ(against("A.a:a=1 A.b:b=1 A.c:c=1", "A.a:a=1! A.b:b=1,fail A.c:c=1", {"-n2"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"A.a", "crashed"}, {"A.b", "failed"}, {"A.c", "passed"}}));
  EXPECT_THAT(entry("A.a").blamed, ElementsAre(1));
  EXPECT_EQ(kind("c"), "unchanged");
}

TEST_F(Against, AnOldBuildThatGivesNoEvidenceIsNoPass) {
  EXPECT_EQ(against("unstartable A.a:x=1", "A.a:"), 1);
  EXPECT_THAT(entry("A.a").message, HasSubstr("what the old build measures here is unknown"));
  EXPECT_EQ(against("Other.a:", "A.a:x=1"), 1);
  EXPECT_THAT(entry("A.a").message, HasSubstr("has none of the tests"));
  EXPECT_EQ(against("A.a:", "A.a:x=1"), 1);
  EXPECT_THAT(entry("(old build)").message, HasSubstr("nothing was compared"));
  EXPECT_EQ(against("A.a:unsteady", "A.a:unsteady"), 1);
  EXPECT_THAT(entry("A.a").message, HasSubstr("other measurements in each process"));
  EXPECT_EQ(against("unlistable", "A.a:x=1"), 2);
  EXPECT_THAT(said, HasSubstr("--against: cannot list old"));
  EXPECT_EQ(against("", "A.a:x=1", {"--against=absent"}), 2);

  write("ancient", R"(#!/bin/sh
printf '\004\0\0\0\001\0\0\0' >&3)");
  fs::permissions(dir / "ancient", fs::perms::owner_all);
  EXPECT_EQ(against("", "A.a:x=1", {"--against=ancient"}), 2);
  EXPECT_THAT(said, HasSubstr("it speaks protocol 1"));
}

TEST_F(Against, OptionsThatCannotGoWithItAreNamed) {
  for (const std::string option :
       {"--baseline=b", "--save-baseline=b", "--stress=1", "--debug=0", "--hold", "--collect=c"}) {
    EXPECT_EQ(against("A.a:", "A.a:", {option}), 2) << option;
    EXPECT_THAT(said, HasSubstr("--against cannot go with " + option.substr(0, option.find('='))));
  }
  EXPECT_EQ(muster("run", {"new", "--against=old", "--in-process"}), 2);
  EXPECT_THAT(said, HasSubstr("--against needs the runner"));
  EXPECT_EQ(muster("run", {"new", "--against-time=1"}), 2);
  EXPECT_THAT(said, HasSubstr("--against-time needs --against"));
}

TEST_F(Against, ABusyThreadSlowsOnlyItsOwnBuild) {
  EXPECT_EQ(against("A.a:x=100", "A.a:ticks,x=100", {"-n2", "--against-time=2"}), 1);
  EXPECT_EQ(kind("x"), "slower");
  EXPECT_DOUBLE_EQ(measurement("x").at("standing").at("baseline"), 100e-6);
}

TEST_F(Against, SoDoesABusyProcessInASessionOfItsOwn) {
  EXPECT_EQ(against("A.a:w=100,x=100", "A.a:w=100,daemon,x=100", {"--against-time=2"}), 1);
  EXPECT_EQ(kind("x"), "slower");
  EXPECT_DOUBLE_EQ(measurement("x").at("standing").at("baseline"), 100e-6);
}

TEST_F(Against, ARerunWithoutTheGateIsRefusedAndKeepsTheFailure) {
  const Words ungated = {"new", "-n1", "--rerun-failed", "-o", out};
  for (const char* script : {"A.a:x=150", "A.a:"}) {
    EXPECT_EQ(against("A.a:x=100", script), 1);
    EXPECT_EQ(muster("run", ungated), 2);
    EXPECT_THAT(said, HasSubstr("new had --against or --baseline"));
    EXPECT_EQ(against("A.a:x=100", script, {"--rerun-failed"}), 1);
  }
  ASSERT_EQ(muster("run", {"old", "-n1", "--save-baseline", "base.json", "-o", out}), 0);
  for (const char* script : {"A.a:x=150", "A.other:"}) {
    build("old", script);
    ASSERT_EQ(muster("run", {"old", "-n1", "--baseline", "base.json", "-o", out}), 1);
    EXPECT_EQ(muster("run", {"old", "-n1", "--rerun-failed", "-o", out}), 2);
    EXPECT_THAT(said, HasSubstr("old had --against or --baseline"));
  }
}

TEST_F(Against, ARerunOfAnotherProgramRemembersTheGate) {
  for (const char* name : {"old/a", "old/b", "b"}) build(name, "A.a:x=100");
  build("a", "A.a:x=150");
  build("b", "A.a:fail");
  const auto run_with = [&](Words words) {
    words.insert(words.end(), {"-n1", "-o", out});
    return muster("run", words);
  };
  ASSERT_EQ(run_with({"a", "b", "--against=old"}), 1);
  build("b", "A.a:x=100");
  ASSERT_EQ(run_with({"b", "--against=old", "--rerun-failed"}), 0);
  EXPECT_EQ(run_with({"a", "b", "--rerun-failed"}), 2);
  EXPECT_THAT(said, HasSubstr("a had --against"));
}

TEST_F(Against, ARerunDoesNotClearARunThatComparedNothing) {
  EXPECT_EQ(against("A.a:", "A.a:x=100 A.b:skip"), 1);
  for (int rerun = 0; rerun < 2; ++rerun) {
    EXPECT_EQ(against("A.a:", "A.a:x=100 A.b:skip", {"--rerun-failed"}), 1);
    EXPECT_THAT(said, HasSubstr("nothing was compared"));
  }
  EXPECT_EQ(against("A.a:x=100", "A.a:x=100 A.b:skip", {"--rerun-failed"}), 0);
}

TEST_F(Against, ShardsWithOtherGatesDoNotAddUp) {
  for (const char* side : {"old", "same", "new"}) build(side, "A.a:x=100 A.b:y=100");
  const auto joined = [&](const Words& second) {
    for (const int shard : {0, 1}) {
      Words words = shard == 0 ? Words{"--against=old"} : second;
      words.insert(words.end(), {"new", "-n1", "--gtest_total_shards=2",
                                 "--gtest_shard_index=" + std::to_string(shard), "-o",
                                 "shards/" + std::to_string(shard)});
      EXPECT_EQ(muster("run", words), 0);
    }
    return muster("report", {"shards", "-o", out});
  };
  EXPECT_EQ(joined({"--against=same"}), 0);
  EXPECT_EQ(joined({}), 1);
  for (const char* more : {"--tolerance=50", "--shake", "--fail-on-skip", "--fail-on-flaky"})
    EXPECT_EQ(joined({"--against=old", more}), 1) << more;
}

TEST_F(Against, AProgramIsNotTimedAgainstTheOldBuildOfItsNamesake) {
  build("base/fp32/tests", "A.a:x=200");
  build("build/fp16/tests", "A.a:x=100");
  const Words words = {"build/fp16/tests", "-n1", "--against=base", "-o", out};
  EXPECT_EQ(muster("run", words), 0);
  build("build/fp32/tests", "A.a:x=200");
  EXPECT_EQ(muster("run", words), 1);
  EXPECT_THAT(said, HasSubstr("holds no program named tests"));
}

TEST_F(Against, ALostTestInQuarantineIsNamed) {
  write("known", "A.gone until 9999-01-01\n");
  EXPECT_EQ(against("A.a:x=100 A.gone:y=1", "A.a:x=100", {"--quarantine=known"}), 0);
  EXPECT_THAT(said, HasSubstr("only the old build runs A.gone"));
}

}  // namespace
}  // namespace muster::testing_support
