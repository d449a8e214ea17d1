// --against, with builds whose times are scripted. No verdict here depends on a clock.

#include <nlohmann/json.hpp>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
namespace fs = std::filesystem;

class Against : public MusterRun {
 protected:
  /// See subjects/scripted.cpp.
  void build(const std::string& path, const std::string& script) const {
    fs::create_directories((dir / path).parent_path());
    fs::copy_file(program("scripted"), dir / path, fs::copy_options::skip_existing);
    write(path + ".script", script);
  }

  int against(const std::string& old_script, const std::string& new_script,
              const Words& options = {}) {
    build("old", old_script);
    build("new", new_script);
    Words words = {"new", "--against", "old", "-n1", "-o", out};
    words.insert(words.end(), options.begin(), options.end());
    return muster("run", words);
  }

  nlohmann::json measurement(const std::string& name) const {
    const auto result = nlohmann::json::parse(contents(out / "result.json"));
    for (const auto& test : result.at("tests")) {
      for (const auto& one : test.at("measurements")) {
        if (one.at("name") == name) return one;
      }
    }
    throw std::runtime_error("nothing measured " + name);
  }

  std::string kind(const std::string& name) const {
    return measurement(name).at("standing").at("kind");
  }
  double change(const std::string& name) const {
    return measurement(name).at("standing").at("change");
  }
};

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

TEST_F(Against, CtestsEntriesFindTheirOldProgramInAFolder) {
  build("bin/tests", "A.a:x=100 B.b:y=100 New.n:z=1");
  build("base/bin/tests", "A.a:x=100 B.b:y=100");
  build("base/other/tests", "unlistable");
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\nenable_testing()\n"
        "include([[" PROJECT_FOLDER
        "/cmake/MusterDiscoverTests.cmake]])\n"
        "add_executable(muster::runner IMPORTED)\nadd_executable(tests IMPORTED)\n"
        "set_property(TARGET muster::runner PROPERTY IMPORTED_LOCATION [[" +
            program("muster") +
            "]])\n"
            "set_property(TARGET tests PROPERTY IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/bin/tests)\n"
            "muster_discover_tests(tests)\n");
  ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "."}), 0);
  // The folder holds the new program too.
  env["MUSTER_FLAGS"] = "-n1 --against " + dir.string();
  const auto passes = [&] { return call({CTEST_PROGRAM, "--output-on-failure"}) == 0; };
  EXPECT_TRUE(passes());
  build("base/bin/tests", "A.a:x=100 B.b:y=50");
  EXPECT_FALSE(passes());
  EXPECT_THAT(said, AllOf(HasSubstr("1 tests failed out of 3"), HasSubstr("\"y\" is slower"),
                          HasSubstr("the old tests is " + (dir / "base/bin/tests").string())));
  build("base/bin/tests", "A.a:x=100 B.b:y=100");
  write("base/CMakeLists.txt", contents(dir / "CMakeLists.txt") +
                                   "add_executable(dropped IMPORTED)\n"
                                   "set_property(TARGET dropped PROPERTY IMPORTED_LOCATION "
                                   "${CMAKE_SOURCE_DIR}/bin/dropped)\n"
                                   "muster_discover_tests(dropped)\n");
  ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "-S", "base", "-B", "base/build"}), 0);
  build("base/bin/dropped", "Dropped.d:");
  EXPECT_TRUE(passes());
  build("base/bin/dropped", "Dropped.d:v=1");
  EXPECT_FALSE(passes());
  EXPECT_THAT(said, AllOf(HasSubstr("1 tests failed out of 4"), HasSubstr("(old Dropped.d)")));
  build("base/bin/tests", "A.a: Gone.g:w=1");
  EXPECT_FALSE(passes());
  EXPECT_THAT(said, HasSubstr("(old Gone.g)"));
  fs::remove_all(dir / "base");
  EXPECT_FALSE(passes());
  EXPECT_THAT(said, HasSubstr("holds no program named tests"));
}

/// Projects in `old` and `new`, each with its build folder.
class AgainstUnderCtest : public Against {
 protected:
  void configure(const std::string& side, const std::string& calls) {
    build(side + "/build/kept", "Kept.k:x=100");
    build(side + "/build/other", side == "old" ? "Other.o:y=100 Unit.u:" : "Unit.u:");
    std::string text =
        "cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\n"
        "include([[" PROJECT_FOLDER
        "/cmake/MusterDiscoverTests.cmake]])\n"
        "add_executable(muster::runner IMPORTED)\n"
        "set_property(TARGET muster::runner PROPERTY IMPORTED_LOCATION [[" +
        program("muster") + "]])\n";
    write(side + "/CMakeLists.txt", text + R"(foreach(name kept other)
  add_executable(${name} IMPORTED)
  set_property(TARGET ${name} PROPERTY IMPORTED_LOCATION ${CMAKE_BINARY_DIR}/${name})
endforeach()
add_subdirectory(tests)
)");
    fs::create_directories(dir / side / "tests");
    write(side + "/tests/CMakeLists.txt",
          "enable_testing()\nmuster_discover_tests(kept)\n" + calls);
    ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "-S", side, "-B", side + "/build"}), 0);
  }

  bool passes(const std::string& old, const std::string& flags = "", Words for_ctest = {}) {
    env["MUSTER_FLAGS"] = "-n1 --against " + (dir / old).string() + " " + flags;
    for_ctest.insert(for_ctest.begin(),
                     {CTEST_PROGRAM, "--test-dir", "new/build/tests", "--output-on-failure"});
    return call(for_ctest) == 0;
  }
};

TEST_F(AgainstUnderCtest, ALostProgramRunsWithItsOldOptionsWhereverItsBuildHasMoved) {
  configure("new", "");
  configure("old", "muster_discover_tests(other EXTRA_ARGS --gtest_filter=Unit.*)");
  EXPECT_TRUE(passes("old"));
  configure("old", "muster_discover_tests(other)");
  fs::rename(dir / "old", dir / "moved");
  EXPECT_FALSE(passes("moved"));
  EXPECT_THAT(said, AllOf(HasSubstr("old-other"), HasSubstr("measures \"y\"")));
}

TEST_F(AgainstUnderCtest, OfSeveralCallsForOneProgramTheLostOneRunsWhereverItStood) {
  const std::string speed = "muster_discover_tests(other EXTRA_ARGS --gtest_filter=Other.*)\n";
  const std::string unit = "muster_discover_tests(other EXTRA_ARGS --gtest_filter=Unit.*)\n";
  for (const std::string& old : {speed + unit, unit + speed}) {
    configure("old", old);
    for (const char* options : {"", "--retries=1"}) {
      configure("new", "muster_discover_tests(other EXTRA_ARGS --gtest_filter=Unit.* " +
                           std::string(options) + ")");
      EXPECT_FALSE(passes("old"));
      EXPECT_THAT(said, HasSubstr("(old Other.o)"));
    }
    // It is as like the one as the other.
    configure("new", "muster_discover_tests(other EXTRA_ARGS --gtest_filter=U*)");
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, HasSubstr("(old Other.o)"));

    configure("new", speed);
    build("new/build/other", "Other.o:y=100 Unit.u:");
    EXPECT_TRUE(passes("old"));
  }
}

TEST_F(AgainstUnderCtest, OfProgramsOfOneNameTheLostOneRunsWhereverItStood) {
  const auto declare = [&](const std::string& side, const std::string& variants) {
    configure(side, "foreach(name " + variants + R"()
  add_executable(${name} IMPORTED)
  set_property(TARGET ${name} PROPERTY IMPORTED_LOCATION ${CMAKE_BINARY_DIR}/${name}/tests)
  muster_discover_tests(${name})
endforeach())");
    build(side + "/build/fp16/tests", "A.a:y=100");
    build(side + "/build/fp32/tests", "A.a:");
  };
  for (const char* old : {"fp16 fp32", "fp32 fp16"}) {
    declare("old", old);
    declare("new", "fp32");
    EXPECT_FALSE(passes("old"));
    EXPECT_THAT(said, AllOf(HasSubstr("old-fp16"), HasSubstr("measures \"y\"")));
    declare("new", "fp16");
    EXPECT_TRUE(passes("old"));
  }
}

TEST_F(AgainstUnderCtest, ALabelThatWasAPropertyStillSelectsToo) {
  const std::string call =
      "muster_discover_tests(kept PROPERTIES LABELS speed)\n"
      "muster_discover_tests(other PROPERTIES LABELS ";
  configure("old", call + "[[gpu;speed]])");
  configure("new", call + "gpu)");
  build("new/build/other", "Other.o:y=150");
  EXPECT_FALSE(passes("old", "", {"-L", "speed"}));
  EXPECT_THAT(said, HasSubstr("\"y\" is slower"));

  const auto part = [](const std::string& filter, const std::string& label) {
    return "muster_discover_tests(other EXTRA_ARGS --gtest_filter=" + filter +
           " PROPERTIES LABELS " + label + ")\n";
  };
  for (const std::string& old :
       {part("*", "speed"), part("Unit.*", "unit") + part("Other.*", "speed")}) {
    configure("old", old);
    configure("new", part("Unit.*", "speed") + part("Other.*", "unit"));
    build("new/build/other", "Other.o:y=150 Unit.u:");
    EXPECT_FALSE(passes("old", "", {"-L", "speed"}));
    EXPECT_THAT(said, HasSubstr("\"y\" is slower"));
  }

  for (const char* side : {"old", "new"}) configure(side, call + "[[gpu;speed]])");
  build("new/build/other", "Other.o:y=100 Unit.u:");
  EXPECT_TRUE(passes("old", "", {"-L", "speed"}));
  EXPECT_THAT(said, Not(HasSubstr("old-")));
}

TEST_F(AgainstUnderCtest, ALostWorldSizeIsRed) {
  configure("new", "");
  configure("old", "muster_discover_tests(kept RANKS 2)");
  EXPECT_FALSE(passes("old"));
  EXPECT_THAT(said, AllOf(HasSubstr("1 tests failed out of 2"), HasSubstr("(old Kept.k)")));
}

TEST_F(AgainstUnderCtest, AProgramThatHasLostAllOfTheSelectionIsRed) {
  for (const char* side : {"old", "new"}) configure(side, "muster_discover_tests(other)");
  EXPECT_TRUE(passes("old", "--gtest_filter=Kept.*"));
  EXPECT_FALSE(passes("old", "--gtest_filter=Kept.*:Other.*"));
  EXPECT_THAT(said, HasSubstr("(old Other.o)"));
}

TEST_F(AgainstUnderCtest, ALabelStillSelectsWhatHadItInTheOldBuild) {
  for (const std::string per : {"SUITE", "TEST", "BINARY"}) {
    SCOPED_TRACE(per);
    for (const char* side : {"old", "new"}) {
      configure(side, "muster_discover_tests(other PER " + per + ")");
      build(side + std::string("/build/kept"), "Kept.k:x=100 @Kept.*");
    }
    const auto passes_by_label = [&](const std::string& old_script, const std::string& script) {
      build("old/build/other", old_script);
      build("new/build/other", script);
      return passes("old", "", {"-L", "speed"});
    };
    EXPECT_TRUE(passes_by_label("A.a:y=100 @A.a", "A.a:y=100 @A.a"));
    EXPECT_THAT(said, Not(HasSubstr("old-")));
    EXPECT_FALSE(passes_by_label("A.a:y=100 @A.a", "A.a:y=150"));
    EXPECT_THAT(said, HasSubstr("\"y\" is slower"));
    for (const std::string lost : {"A.b", "B.b"}) {
      EXPECT_TRUE(passes_by_label("A.a: " + lost + ": @*.b", "A.a:"));
      EXPECT_FALSE(passes_by_label("A.a: " + lost + ":y=100 @*.b", "A.a:"));
      EXPECT_THAT(said, HasSubstr("(old " + lost + ")"));
    }
    build("old/build/other", "A.a: A.b: @A.b");
    build("new/build/other", "A.a:fail");
    EXPECT_FALSE(passes("old", "", {"-LE", "speed"}));
    EXPECT_THAT(said, HasSubstr("wrong sum"));
  }
}

TEST_F(AgainstUnderCtest, ALostPytestSuiteIsRed) {
  if (const std::string why = why_no_pytest(); !why.empty()) GTEST_SKIP() << why;
  configure("new", "");
  configure("old", "muster_discover_pytest(py ARGS . PYTHON " + python_for_tests() + ")");
  write("old/tests/test_it.py", "def test_it(): pass\n");
  EXPECT_TRUE(passes("old"));
  write("old/tests/test_it.py",
        "import muster\ndef test_it(): muster.measure('z', lambda: sum(range(999)), max_time=0)\n");
  EXPECT_FALSE(passes("old"));
  EXPECT_THAT(said, AllOf(HasSubstr("old-py"), HasSubstr("measures \"z\"")));
}

/// Two checkouts, whose `library.COST` moves the clock that muster's timer reads.
class AgainstInPython : public Against {
 protected:
  void SetUp() override {
    if (const std::string why = why_no_pytest(); !why.empty()) GTEST_SKIP() << why;
    env["PYTHONDONTWRITEBYTECODE"] = env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1";
    env["PYTHONPATH"] = dir / "src";
    fs::create_directory(dir / ".git");
    for (const std::string checkout : {"", "base/"}) {
      fs::create_directories(dir / checkout / "src");
      write(checkout + "src/library.py", checkout.empty() ? "COST = 103" : "COST = 100");
      write(checkout + "test_speed.py", R"(
import library, muster, muster._timers

def test_it(monkeypatch):
    clock = [0.0]
    def work():
        clock[0] += library.COST * 1e-6
    monkeypatch.setattr(muster._timers, "perf_counter", lambda: clock[0])
    muster.measure("x", work, max_time=0)
)");
    }
  }

  int pytest(const std::string& old, const Words& words = {"-n1", "test_speed.py"}) {
    Words all = {"--python", python, "--against", old, "--against-time=0", "-o", out};
    all.insert(all.end(), words.begin(), words.end());
    return muster("pytest", all);
  }

  const std::string python = python_for_tests();
};

TEST_F(AgainstInPython, AFolderIsTheOldCheckout) {
  EXPECT_EQ(pytest("base", {"-n2", "test_speed.py"}), 1);
  EXPECT_NEAR(change("x"), 0.03, 1e-6);
  EXPECT_EQ(pytest("."), 2);
}

TEST_F(AgainstInPython, AFileIsTheOldPython) {
  write("old_python", "#!/bin/sh\nPYTHONPATH=base/src exec " + python + " \"$@\"\n");
  fs::permissions(dir / "old_python", fs::perms::owner_all);
  write("base/src/library.py", "COST = 206");
  EXPECT_EQ(pytest("./old_python"), 0);
  EXPECT_NEAR(change("x"), -0.5, 1e-6);
}

TEST_F(AgainstInPython, TheCheckoutMustNotHideTheOldPythonsPackage) {
  fs::create_directories(dir / "old/site-packages");
  write("old/site-packages/library.py", "COST = 50");
  write("library.py", "COST = 103");
  write("old_python", "#!/bin/sh\nPYTHONPATH=old/site-packages exec " + python + " \"$@\"\n");
  fs::permissions(dir / "old_python", fs::perms::owner_all);
  EXPECT_EQ(pytest("./old_python"), 1);
  EXPECT_THAT(said, HasSubstr("and not its own library"));
}

TEST_F(AgainstInPython, NewCodeInTheOldBuildIsNoPass) {
  EXPECT_EQ(pytest("base", {"-n1", dir / "test_speed.py"}), 1);
  EXPECT_THAT(said, HasSubstr("from the new checkout"));
  write("base/test_speed.py", "import nothing_of_the_kind");
  EXPECT_EQ(pytest("base"), 1);
  EXPECT_THAT(entry("test_speed.py::test_it").message, HasSubstr("could not be compared"));
}

}  // namespace
}  // namespace muster::testing_support
