// The speed gate accounts for every entry of its baseline. The entries here are so far from any
// real time that no verdict depends on the clock.

#include <algorithm>
#include <list>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

struct Stored {
  std::string test = "Gated.Nap";
  std::string binary = "timed";
  int world_size = 1;
  std::string gpu;
  std::string processor;
  bool is_unbeatable = false;
};

class Baselines : public MusterRun {
 protected:
  void store(const std::vector<Stored>& entries, const std::string& name = "base.json") const {
    std::string list;
    for (const Stored& one : entries) {
      list += list.empty() ? "" : ",";
      list += R"({"measurement": "nap", "shared": false, "test": ")" + one.test + R"(", "gpu": ")" +
              one.gpu + R"(", "world_size": )" + std::to_string(one.world_size);
      if (!one.binary.empty()) list += R"(, "binary": ")" + one.binary + "\"";
      if (!one.processor.empty()) list += R"(, "processor": ")" + one.processor + "\"";
      list += one.is_unbeatable ? R"(, "medians_us": [1, 1]})" : R"(, "medians_us": [1e9, 1e9]})";
    }
    const std::string format = entries.front().binary.empty() ? "1" : "2";
    write(name, R"({"format": )" + format + R"(, "measurements": [)" + list + "]}");
  }

  int gate(const std::string& filter = "Gated.*") {
    return run("timed", filter, {"--baseline", "base.json"}, 1);
  }

  const Words save = {"--save-baseline", "base.json", "--baseline-processes", "2"};
};

TEST_F(Baselines, EachBinaryIsGatedByItsOwnEntry) {
  store({{}, {.binary = "other", .is_unbeatable = true}});
  EXPECT_EQ(gate(), 0);
  store({{.is_unbeatable = true}, {.binary = "other"}});
  EXPECT_EQ(gate(), 1);
  EXPECT_THAT(entry("Gated.Nap").message, HasSubstr("slower than its baseline"));
}

TEST_F(Baselines, SavingNamesTheBinaryAndProcessorAndSparesOthers) {
  store({{.binary = "other"}, {.processor = "Abacus"}});
  ASSERT_EQ(run("timed", "Gated.*", save, 1), 0);
  const std::string saved = contents(dir / "base.json");
  EXPECT_THAT(saved, AllOf(HasSubstr("\"format\": 2"), HasSubstr("\"other\""),
                           ContainsRegex("\"timed\"[^\n]*\"processor\":\"Abacus\"")));
  EXPECT_EQ(std::count(saved.begin(), saved.end(), '{'), 1 + 3);
}

TEST_F(Baselines, WhatATestMeasuresBeforeItSkipsIsGatedAndDisplacesNothingElse) {
  std::filesystem::copy_file(program("scripted"), dir / "tests");
  const auto with = [&](const std::string& script, Words options) {
    write("tests.script", script + " B.b:");
    options.insert(options.end(), {"tests", "-n1", "-o", out});
    return muster("run", options);
  };
  const Words gated = {"--baseline", "base.json"};
  ASSERT_EQ(with("A.a:x=100,y=100", save), 0);
  EXPECT_EQ(with("A.a:x=100,skip", gated), 0);
  EXPECT_EQ(with("A.a:x=200,skip", gated), 1);
  EXPECT_THAT(entry("A.a").message, HasSubstr("100.0% slower than its baseline"));
  ASSERT_EQ(with("A.a:x=200,skip", save), 0);
  EXPECT_EQ(with("A.a:x=200,y=100", gated), 0);
  EXPECT_EQ(with("A.a:x=200,y=200", gated), 1);
}

TEST_F(Baselines, FormatOneStillGates) {
  store({{.binary = ""}});
  EXPECT_EQ(gate(), 0);
  store({{.binary = "", .is_unbeatable = true}});
  EXPECT_EQ(gate(), 1);
  EXPECT_THAT(entry("Gated.Nap").message, HasSubstr("slower than its baseline"));
}

TEST_F(Baselines, AnEntryForOtherHardwareFailsOnlyATestThatMeasures) {
  for (const Stored& other :
       {Stored{.world_size = 2}, Stored{.gpu = "NVIDIA H200"}, Stored{.processor = "Abacus"}}) {
    store({other});
    EXPECT_EQ(gate(), 1);
    EXPECT_EQ(outcomes(), (Outcomes{{"Gated.Nap", "failed"}, {"Gated.MeasuresNothing", "passed"}}));
    EXPECT_THAT(entry("Gated.Nap").message, HasSubstr("was not compared"));
    EXPECT_EQ(gate("Gated.MeasuresNothing"), 0);
  }
}

TEST_F(Baselines, AnEntryWhoseTestIsGoneIsRedUntilSavedAgain) {
  store({{}, {.test = "Gated.Former"}});
  EXPECT_EQ(gate(), 1);
  EXPECT_THAT(outcomes(), Contains(Pair(StartsWith("(baseline of Gated.Former"), "not_run")));
  EXPECT_EQ(entry("Gated.Nap").outcome, "passed");
  EXPECT_EQ(entry("Gated.MeasuresNothing").outcome, "passed");
  EXPECT_EQ(gate("Gated.Nap"), 0) << "the filter leaves the entry out";
  ASSERT_EQ(run("timed", "Gated.*", save, 1), 0);
  EXPECT_THAT(said, HasSubstr("dropped Gated.Former"));
  EXPECT_THAT(contents(dir / "base.json"), Not(HasSubstr("Gated.Former")));
}

TEST_F(Baselines, OneFileForGatingAndSavingIsRenewedOnlyByARunThatPassesIt) {
  Words both = save;
  both.insert(both.end(), {"--baseline", "base.json"});
  store({{.is_unbeatable = true}});
  const std::string unbeatable = contents(dir / "base.json");
  EXPECT_EQ(run("timed", "Gated.*", both, 1), 1);
  EXPECT_EQ(contents(dir / "base.json"), unbeatable);

  store({{.world_size = 2}, {.test = "Gated.Former"}});
  EXPECT_EQ(run("timed", "Gated.*", both, 1), 0);
  EXPECT_THAT(contents(dir / "base.json"),
              AllOf(HasSubstr("\"world_size\":1"), HasSubstr("\"world_size\":2"),
                    Not(HasSubstr("Gated.Former"))));
}

TEST_F(Baselines, RunnersThatSaveSideBySideKeepEachOthersEntries) {
  constexpr int runners = 4;
  std::vector<Stored> others(2000, {.binary = "other"});
  for (std::size_t i = 0; i < others.size(); ++i) others[i].test += std::to_string(i);
  store(others);
  std::list<Process> savers;
  for (int ranks = 1; ranks <= runners; ++ranks) {
    out = dir / ("out-" + std::to_string(ranks));
    savers.emplace_back(run_command("timed", "Gated.Nap", save, ranks), dir, env);
  }
  for (Process& saver : savers)
    EXPECT_EQ(saver.wait(std::chrono::seconds(90)).code, 0) << saver.output();
  const std::string saved = contents(dir / "base.json");
  EXPECT_EQ(std::count(saved.begin(), saved.end(), '{'), 1 + std::ssize(others) + runners);
}

TEST_F(Baselines, ANewTestPassesUnlessNothingAtAllIsCompared) {
  store({{}});
  EXPECT_EQ(gate("Gated.Nap:Measure.CallsEquallyOften*"), 0);
  EXPECT_EQ(gate("Measure.CallsEquallyOften*"), 1);
  EXPECT_THAT(entry("(baseline)").message, HasSubstr("nothing was compared"));
}

TEST_F(Baselines, ARenamedBinaryDoesNotLeaveTheGate) {
  store({{.binary = "former"}});
  EXPECT_EQ(gate(), 1);
  EXPECT_THAT(entry("(baseline of timed)").message, HasSubstr("former"));
}

TEST_F(Baselines, CompareFailsForATestThatNewLacks) {
  store({{}, {.test = "Gated.Former"}});
  store({{}}, "new.json");
  ASSERT_EQ(run("timed", "Gated.*", {}, 1), 0);
  for (const char* now : {"new.json", "out"}) {
    EXPECT_EQ(muster("compare", {"base.json", now}), 1) << now;
    EXPECT_THAT(said, HasSubstr("MISSING Gated.Former"));
  }
  EXPECT_EQ(muster("compare", {"new.json", "base.json"}), 0);
}

TEST_F(Baselines, CompareTakesEachTestFromItsNewestRun) {
  store({{}});
  const auto add_run = [&] {
    return muster("run",
                  {program("timed"), "-n1", "--gtest_filter=Gated.Nap", "--output-root=runs"});
  };
  ASSERT_EQ(add_run(), 0);
  EXPECT_EQ(muster("compare", {"base.json", "runs"}), 0);
  env["NAP_MS"] = "none";
  ASSERT_EQ(add_run(), 0);
  EXPECT_EQ(muster("compare", {"base.json", "runs"}), 1);
}

}  // namespace
}  // namespace muster::testing_support
