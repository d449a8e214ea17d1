// `muster test` and muster.toml.

#include "tests/end_to_end/looping_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Suites : public LoopingRun {
 protected:
  Suites() {
    create_directories(dir / "project/below");
    create_symlink(program("looping"), dir / "project/looping");
  }

  void suites(const std::string& text) const { write("project/muster.toml", text); }

  int test(Words words = {}) {
    words.insert(words.begin(), {"--config", "project/muster.toml", "-o", "out"});
    return muster("test", words);
  }

  const std::string mixed = R"(
[defaults]
ranks = 3
[suites.unit]
run = "looping"
[suites.smoke]
exec = ["sh", "-c", "test $MODE = fast -a {world_size} = 2 -a -e looping"]
ranks = 2
env = { MODE = "fast" }
[presets.small]
suites = ["unit"]
ranks = 1
)";
};

TEST_F(Suites, EachHasItsOwnOptionsAndRunsInTheFilesFolder) {
  suites(mixed);
  EXPECT_EQ(test(), 0);
  EXPECT_EQ(entry("S0.T0").world_size, 3);
  EXPECT_EQ(entry("exec.smoke").world_size, 2);
  EXPECT_EQ(muster("merge",
                   {out / "ranks/rank-0.xml", out / "ranks/rank-1.xml", out / "ranks/rank-2.xml"}),
            0);
  EXPECT_EQ(test({"smoke"}), 0);
  EXPECT_THAT(entries(), SizeIs(1));
  EXPECT_EQ(test({"--gtest_filter=*T1"}), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T1", "passed"}}));
}

TEST_F(Suites, APresetWinsOverASuiteAndTheCommandLineOverBoth) {
  suites(mixed);
  EXPECT_EQ(test({"--preset=small"}), 0);
  EXPECT_THAT(entries(), AllOf(SizeIs(3), Each(Field(&Entry::world_size, 1))));
  EXPECT_EQ(test({"--preset=small", "-n4"}), 0);
  EXPECT_THAT(entries(), Each(Field(&Entry::world_size, 4)));
}

TEST_F(Suites, APresetsFilterPicksAmongTheTestsOfASuitesOwn) {
  suites(
      "[suites.unit]\nrun = 'looping'\ngtest_filter = '-*T0'\n[presets.p]\ngtest_filter = '-*T1'");
  EXPECT_EQ(test({"--preset=p", "-n1"}), 0);
  EXPECT_THAT(outcomes(), ElementsAre(testing::Key(testing::EndsWith("T2"))));
}

TEST_F(Suites, TheFileIsFoundFromBelowAndTheRerunLineWorksThere) {
  suites("[suites.unit]\nrun = ['looping']\nenv = { FAILS = 'T0 T1' }\nquarantine = 'known.txt'");
  write("project/known.txt", "S0.T0 until 2999-01-01");
  out = dir / "project/below/out";
  const std::string there =
      "cd project/below && PATH=$(dirname " + program("muster") + "):$PATH && ";
  EXPECT_EQ(call({"sh", "-c", there + "muster test -o out"}), 1);
  EXPECT_THAT(said, HasSubstr("1 failure in quarantine"));
  EXPECT_EQ(call({"sh", "-c", there + entry("S0.T1").rerun}), 1);
  EXPECT_THAT(said, HasSubstr("1 test: 1 failed"));
  EXPECT_EQ(muster("reduce", {out}), 0);
  EXPECT_THAT(said, ContainsRegex("cd .*below && muster test unit --ranks 1 --gtest_filter=S0.T1"));
}

TEST_F(Suites, OneBinaryInTwoSuitesKeepsTheirResultsAndPoliciesApart) {
  const std::string two =
      "[suites.a]\nrun = 'looping'\nfail-on-skip = true\n"
      "[suites.b]\nrun = 'looping'\nenv = { SKIPS = 'T1' }\n";
  suites(two);
  EXPECT_EQ(test(), 0);
  EXPECT_THAT(entries(), SizeIs(6));
  suites(two + "fail-on-skip = true");
  EXPECT_EQ(test(), 1);
  EXPECT_EQ(muster("report", {out}), 1);
  EXPECT_EQ(muster("merge", {out / "ranks/rank-0.xml", out / "ranks/rank-1.xml"}), 1);
  EXPECT_EQ(test({"--rerun-failed"}), 1);
  EXPECT_THAT(said, AllOf(HasSubstr("1 test: 1 skipped"), HasSubstr("in b/looping")));
}

TEST_F(Suites, TheyShareTheGpusOutAndRunSideBySide) {
  write("project/topo.txt", "\tGPU0\tGPU1\nGPU0\t X \tSYS\nGPU1\tSYS\t X \n");
  const std::string meet =
      R"(exec = ["sh", "-c", "touch $CUDA_VISIBLE_DEVICES; until [ -e 0 -a -e 1 ]; do sleep 0.05; done"])";
  suites("[defaults]\ntopology = 'topo.txt'\nranks = 1\ntimeout = 30\n[suites.a]\n" + meet +
         "\n[suites.b]\n" + meet);
  env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  EXPECT_EQ(test(), 0);
}

TEST_F(Suites, EachTestAndCommandIsInOneShard) {
  suites(mixed + "[suites.other]\nexec = ['true']");
  env["GTEST_TOTAL_SHARDS"] = "3";
  for (const std::string index : {"0", "1", "2"}) {
    env["GTEST_SHARD_INDEX"] = index;
    EXPECT_EQ(test({"-o", "shards/" + index}), 0);
  }
  env["GTEST_TOTAL_SHARDS"] = env["GTEST_SHARD_INDEX"] = std::nullopt;
  EXPECT_EQ(muster("report", {"shards", "-o", out}), 0);
  EXPECT_THAT(entries(), SizeIs(5));
}

TEST_F(Suites, FailFastEndsThemAll) {
  suites("[suites.a]\nexec = ['false']\n[suites.b]\nexec = ['true']");
  EXPECT_EQ(test({"--gtest_fail_fast"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"exec.a", "failed"}, {"exec.b", "not_run"}}));
}

TEST_F(Suites, OneThatSelectsNothingByItselfIsRed) {
  suites(mixed + "[suites.typo]\nrun = 'looping'\ngtest_filter = 'Nothing.*'");
  EXPECT_EQ(test(), 1);
  EXPECT_EQ(entry("(suite typo)").outcome, "not_run");
}

TEST_F(Suites, AMistakeNamesTheFileLineAndKeyAndWithdrawsTheLastReport) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"rnaks = 2", "muster.toml:3: suites.a.rnaks: unknown key. Did you mean ranks?"},
      {"share_gpus = true", "Did you mean share-gpus?"},
      {"filter = 'A.*'", "Did you mean gtest_filter?"},
      {"gtest_filtr = 'A.*'", "Did you mean gtest_filter?"},
      {"ranks = 0", "muster.toml:3: suites.a.ranks: expected a whole number"},
      {"ranks = [2, 4]", "expected one value"},
      {"fail-on-skip = 'no'", "expected true or false"},
      {"output = 'x'", "for the whole run"},
      {"exec = ['true']", "the suite has run already"},
      {"ranks = ", "muster.toml:3: "},
      {"[suite.b]", "muster.toml:3: suite: unknown key. Did you mean suites?"},
      {"[suites.b]", "muster.toml:3: suites.b: expected one of"},
      {"[suites.b]\nrun = 'absent'", "muster.toml:3: suites.b: "},
      {"[presets.p]\nsuites = ['b']", "muster.toml:4: presets.p.suites: there is no suite b"}};
  const std::string sound = "[suites.a]\nrun = 'looping'\n";
  suites(sound);
  EXPECT_EQ(test(), 0);
  for (const auto& [line, message] : mistakes) {
    suites(sound + line + "\n");
    EXPECT_EQ(test(), 2) << line;
    EXPECT_THAT(said, HasSubstr(message));
    EXPECT_FALSE(exists(out / "junit.xml"));
  }
  suites(mixed);
  EXPECT_EQ(test({"unti"}), 2);
  EXPECT_THAT(said, HasSubstr("Did you mean unit?"));
}

TEST_F(Suites, TheFileReadsAlikeHoweverItWasSaved) {
  const std::string text = "[suites.a]\r\nexec = ['true']\r\nranks = 3";
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  for (const std::string& saved : {text, "\xef\xbb\xbf" + text, wide}) {
    suites(saved);
    EXPECT_EQ(test(), 0);
    EXPECT_EQ(entry("exec.a").world_size, 3);
  }
}

}  // namespace
}  // namespace muster::testing_support
