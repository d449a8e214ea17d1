// The main job: launch, plan, merge.

#include <regex>
#include <set>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
using Running = MusterRun;

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

TEST_F(Running, RanksLiveAcrossTests) {
  ASSERT_EQ(run("ordinary", "Pass.*"), 0);
  EXPECT_EQ(verdict(), "passed");
  std::set<std::string> pids;
  for (int rank = 0; rank < 4; ++rank) {
    const auto own = matches(log(rank), "pid (\\d+)");
    ASSERT_THAT(own, ElementsAre(_, own.at(0)));
    pids.insert(own[0]);
  }
  EXPECT_EQ(pids.size(), 4U);
}

TEST_F(Running, FreshProcessGetsOne) {
  ASSERT_EQ(run("ordinary", "Fresh.*"), 0);
  const auto pids = matches(log(0), "pid (\\d+)");
  EXPECT_THAT(pids, ElementsAre(_, Ne(pids.at(0))));
}

TEST_F(Running, HostCollectivesWork) {
  EXPECT_EQ(run("ordinary", "World.*"), 0);
  EXPECT_THAT(outcomes(), AllOf(SizeIs(4), Each(Pair(_, "passed"))));
}

TEST_F(Running, OneRankFailsTheRun) {
  EXPECT_EQ(run("ordinary", "Mixed.*"), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Mixed.FailsOnRankOne", "failed"},
                                  {"Mixed.FailsEverywhere", "failed"},
                                  {"Mixed.Skips", "skipped"},
                                  {"Mixed.DISABLED_Off", "skipped"},
                                  {"Mixed.Passes", "passed"}}));
  EXPECT_THAT(entry("Mixed.FailsOnRankOne").blamed, ElementsAre(1));
  EXPECT_THAT(entry("Mixed.FailsEverywhere").blamed, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(matches(said, "(the same everywhere)"), SizeIs(1));
  EXPECT_THAT(said, ContainsRegex("FAIL  Mixed.FailsOnRankOne   4 ranks   [0-9.]+ s\n  rank 1  "
                                  "[^\n]*ordinary.cpp:[0-9]+\n"));
  EXPECT_THAT(said, AllOf(HasSubstr("  ranks 0, 2, 3  passed\n"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(contents(out / "summary.md"), HasSubstr("the real cause"));
  EXPECT_THAT(contents(out / "junit.xml"), HasSubstr("name=\"answer\" value=\"42\""));
}

TEST_F(Running, TheRerunCommandRepeatsTheFailure) {
  ASSERT_EQ(run("ordinary", "Seeded.*:Pass.*", {"--env", "GIVEN=it's $HOME", "--", "a b"}, 3), 1);
  const Entry first = entry("Seeded.FailsWithItsSeed");
  env["MUSTER_FLAGS"] = "-o again";
  EXPECT_EQ(call({"sh", "-c", first.rerun}), 1);
  out = dir / "again";
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::message, first.message)));
  EXPECT_THAT(first.rerun, HasSubstr("--env 'GIVEN=it'\\''s $HOME' -- 'a b'"));
}

TEST_F(Running, MergingTheRankFilesGivesTheSameResult) {
  ASSERT_EQ(run("ordinary", "Mixed.*:Each/*:Hardware.*"), 1);
  const auto before = entries();
  ASSERT_EQ(call({"sh", "-c", "\"$0\" merge -o merged out/ranks/*.xml", program("muster")}), 1);
  out = dir / "merged";
  EXPECT_THAT(entries(), UnorderedElementsAreArray(before));
}

TEST_F(Running, AMergeThatLacksARankFails) {
  ASSERT_EQ(run("ordinary", "Pass.*", {}, 2), 0);
  EXPECT_EQ(muster("merge", {"out/ranks/rank-0.xml"}), 1);
  EXPECT_THAT(said, HasSubstr("rank 1"));
}

TEST_F(Running, NeedsChooseTheSizes) {
  ASSERT_EQ(run("ordinary", "Each/*:Typed/*"), 0);
  std::vector<std::string> seen;
  for (const Entry& one : entries())
    seen.push_back(one.name + " " + std::to_string(one.world_size) + " " + one.outcome);
  EXPECT_THAT(seen, UnorderedElementsAre("Each/Sized.Runs/0 2 passed", "Each/Sized.Runs/0 3 passed",
                                         "Each/Sized.Runs/0 8 skipped", "Typed/0.Runs 3 passed",
                                         "Typed/1.Runs 3 passed"));
  EXPECT_THAT(said, HasSubstr("--ranks 8 would run it"));
}

TEST_F(Running, SkipsAreNoPass) {
  EXPECT_EQ(run("ordinary", "Hardware.*"), 77);
  EXPECT_EQ(run("ordinary", "Nothing.*"), 4);
  EXPECT_EQ(run("ordinary", "Hardware.*:Pass.*", {"--fail-on-skip"}), 1);
  EXPECT_EQ(run("ordinary", "Hardware.*:Pass.*", {"--fail-on-skip", "--allow-skip", "*.Nvlink"}),
            1);
  EXPECT_EQ(run("ordinary", "Hardware.*:Pass.*:*DISABLED*",
                {"--fail-on-skip", "--allow-skip", "Hardware.*"}),
            0);
}

TEST_F(Running, ABinaryLaunchesItsOwnRanks) {
  env["MUSTER_RUNNER"] = std::nullopt;
  env["MUSTER_FLAGS"] = "--ranks 5 --seed 811";
  ASSERT_EQ(call({program("ordinary"), "-n", "3", "--gtest_filter=Pass.First", "-o", "out",
                  "--gtest_output=xml:a/b.xml"}),
            0);
  EXPECT_EQ(entry("Pass.First").world_size, 3);
  EXPECT_THAT(log(2), HasSubstr("seed 811\n"));
  EXPECT_EQ(contents(dir / "a/b.xml"), contents(out / "junit.xml"));
}

TEST_F(Running, SeveralBinariesGiveOneVerdict) {
  EXPECT_EQ(run("ordinary", "Pass.First:Fault.Asserts", {program("faulty")}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Pass.First", "passed"}, {"Fault.Asserts", "failed"}}));
}

TEST_F(Running, ArgumentsReachAMainOfOnesOwn) {
  ASSERT_EQ(run("own_main", "*", {"--", "--port={rank}", "two words"}), 0);
  EXPECT_THAT(log(3), HasSubstr("argument --port=3\nargument two words\n"));
}

TEST_F(Running, NamesThatAFilterCannotSpellRunOnceEach) {
  env["FAULT"] = "odd names";
  ASSERT_EQ(run("own_main", "Added.*-*_*"), 0);
  EXPECT_THAT(entries(), SizeIs(4));
  EXPECT_THAT(matches(log(0), "(an added test ran)"), SizeIs(4));
}

TEST_F(Running, RepeatsAndShufflesApplyToAllRanksAlike) {
  ASSERT_EQ(
      run("ordinary", "Pass.*", {"--gtest_repeat=4", "--gtest_shuffle", "--gtest_random_seed=3"}),
      0);
  EXPECT_THAT(entries(), SizeIs(12));
  const auto order = matches(log(0), "RUN +\\] (\\S+)");
  ASSERT_THAT(order, SizeIs(12));
  EXPECT_EQ(order, matches(log(3), "RUN +\\] (\\S+)"));
  EXPECT_GT((std::set{order[0], order[3], order[6], order[9]}.size()), 1U);
}

TEST_F(Running, SuitesAreShuffledToo) {
  ASSERT_EQ(run("ordinary", "Pass.Third:Mixed.Passes:Mixed.Skips",
                {"--gtest_repeat=8", "--gtest_shuffle", "--gtest_random_seed=1"}),
            0);
  EXPECT_THAT(entries(), SizeIs(24));
  EXPECT_THAT(matches(log(0), "set-up.\n[^\n]* from (\\w+)"),
              AllOf(Contains("Pass"), Contains("Mixed")));
}

TEST_F(Running, ARepeatWithoutEndStopsAtAFailureWhenAsked) {
  EXPECT_EQ(run("ordinary", "Mixed.FailsOnRankOne", {"--gtest_repeat=-1", "--gtest_fail_fast"}), 1);
  EXPECT_THAT(entries(), SizeIs(1));
}

TEST_F(Running, FailFastStillTearsDown) {
  env["FAULT"] = "first test failure";
  EXPECT_EQ(run("own_main", "*", {"--gtest_fail_fast"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Suite.First", "failed"},
                                  {"Suite.Second", "not_run"},
                                  {"Later.Passes", "not_run"}}));
  EXPECT_THAT(log(0), AllOf(Not(HasSubstr("in second test")), HasSubstr("in suite tear-down"),
                            HasSubstr("in environment tear-down")));
}

TEST_F(Running, DisabledTestsRunOnRequest) {
  ASSERT_EQ(run("ordinary", "*DISABLED*", {"--gtest_also_run_disabled_tests"}), 0);
  EXPECT_THAT(log(1), HasSubstr("ran although disabled"));
}

TEST_F(Running, ShardsCoverEachTestOnceAndMayBeEmpty) {
  env["GTEST_TOTAL_SHARDS"] = "4";
  std::vector<std::string> names;
  for (const char* index : {"0", "1", "2", "3"}) {
    env["GTEST_SHARD_INDEX"] = index;
    ASSERT_EQ(run("ordinary", "Pass.*"), 0);
    for (const Entry& one : entries()) names.push_back(one.name);
  }
  EXPECT_THAT(names, ElementsAre("Pass.First", "Pass.Second", "Pass.Third"));
}

TEST_F(Running, ShardFlagsDivideTheTestsOnlyOnce) {
  const std::string count = "--gtest_total_shards=2";
  const std::string index = "--gtest_shard_index=1";
  const auto second_only = ElementsAre(Field(&Entry::name, "Pass.Second"));
  ASSERT_EQ(run("ordinary", "Pass.*", {count, index}), 0);
  EXPECT_THAT(entries(), second_only);
  ASSERT_EQ(
      muster("run", {program("ordinary"), "--gtest_filter=Pass.*", "-o", out, "--", count, index}),
      0);
  EXPECT_THAT(entries(), second_only);

  ASSERT_EQ(run("plain", "Fine.Passes*:Fine.Succeeds"), 0);
  const std::vector<Entry> all = entries();
  ASSERT_THAT(all, SizeIs(3));
  ASSERT_EQ(run("plain", "Fine.Passes*:Fine.Succeeds", {count, index}), 0);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::name, all[1].name)));
}

TEST_F(Running, AShardFlagCompletesOrOverridesAVariable) {
  EXPECT_EQ(run("ordinary", "Pass.*", {"--gtest_shard_index=1"}), 2);
  EXPECT_THAT(said, HasSubstr("--gtest_shard_index needs --gtest_total_shards"));
  env["GTEST_TOTAL_SHARDS"] = "3";
  EXPECT_EQ(run("ordinary", "Pass.*", {"--gtest_shard_index=3"}), 2);
  EXPECT_THAT(said, HasSubstr("--gtest_shard_index=3 is not one of GTEST_TOTAL_SHARDS=3"));
  env["GTEST_SHARD_INDEX"] = "0";
  ASSERT_EQ(run("ordinary", "Pass.*", {"--gtest_shard_index=2"}), 0);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::name, "Pass.Third")));
  ASSERT_EQ(run("ordinary", "Pass.*", {"--gtest_shard_index=-1", "--gtest_total_shards=-1"}), 0);
  EXPECT_THAT(entries(), SizeIs(3));

  env["MUSTER_FLAGS"] = "--gtest_shard_index=2";
  ASSERT_EQ(muster("exec", {"-o", out, "--", "sh", "-c",
                            "echo shard $GTEST_SHARD_INDEX of $GTEST_TOTAL_SHARDS"}),
            0);
  EXPECT_THAT(log(0), HasSubstr("shard 2 of 3"));
}

TEST_F(Running, AFlagFileIsReadAsWindowsSavesIt) {
  write("flags", "\xEF\xBB\xBF--gtest_filter=Pass.Third\r\n\r\n--gtest_repeat=2\r\n");
  ASSERT_EQ(run("ordinary", "*", {"--gtest_flagfile=flags"}), 0);
  EXPECT_THAT(entries(), AllOf(SizeIs(2), Each(Field(&Entry::name, "Pass.Third"))));
}

TEST_F(Running, AFlagFileIsReadAsPowerShellSavesIt) {
  std::string wide = "\xFF\xFE";
  for (const char c : std::string_view("--gtest_filter=Pass.Third\r\n")) wide += {c, '\0'};
  write("flags", wide);
  ASSERT_EQ(run("ordinary", "*", {"--gtest_flagfile=flags"}), 0);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::name, "Pass.Third")));
}

TEST_F(Running, RanksGetTorchrunsVariables) {
  ASSERT_EQ(run("ordinary", "Shows.*", {"--env", "GIVEN={local_rank}"}), 0);
  EXPECT_THAT(log(2), HasSubstr("RANK=2\nWORLD_SIZE=4\nLOCAL_RANK=2\nLOCAL_WORLD_SIZE=4\nGROUP_"
                                "RANK=0\nMASTER_ADDR=127.0.0.1\n"));
  EXPECT_THAT(log(2), HasSubstr("OWN=rank 2 of 4 {other}\nGIVEN=2\nMUSTER_CONNECT=(unset)\n"));
}

TEST_F(Running, AnEarlierRunsFilesGoAndOthersStay) {
  ASSERT_EQ(run("ordinary", "Pass.*"), 0);
  write("out/ranks/notes.txt", "mine");
  ASSERT_EQ(run("ordinary", "Pass.Third", {}, 2), 0);
  EXPECT_FALSE(exists(out / "ranks/rank-3.xml"));
  EXPECT_THAT(log(0), Not(HasSubstr("Pass.First")));
  EXPECT_EQ(contents(out / "ranks/notes.txt"), "mine");
}

TEST_F(Running, AnyPathWorks) {
  out = dir / ("odd '\"$x {rank};\n\xff" + std::string(200, 'o')) / std::string(200, 'u');
  env["TMPDIR"] = dir / "missing" / std::string(200, 't');
  EXPECT_EQ(run("ordinary", "Pass.*"), 0);
  EXPECT_EQ(verdict(), "passed");
}

struct Mistake {
  Words words;
  std::string named;
};

TEST_F(Running, BadUsageIsNamedAndLosesNothing) {
  ASSERT_EQ(run("ordinary", "Pass.*"), 0);
  const std::string earlier_result = contents(out / "result.json");
  write("topo.txt", "Failed to initialize NVML\n");
  write("text", "not a program");
  const std::vector<Mistake> mistakes = {
      {{"--rnaks", "2"}, "--rnaks"},
      {{"--ranks", "0"}, "--ranks"},
      {{"--ranks=two"}, "two"},
      {{"--timeout", "-1"}, "--timeout"},
      {{"--timeout", "nan"}, "nan"},
      {{"--seed"}, "--seed"},
      {{"--seed="}, "--seed"},
      {{"--gtest_fliter=x"}, "--gtest_fliter"},
      {{"--gtest_filter", "x"}, "--gtest_filter=VALUE"},
      {{"--gtest_output=json"}, "json"},
      {{"--gtest_flagfile=absent"}, "absent"},
      {{"--needs", "nvlnik"}, "nvlnik"},
      {{"--needs", "min_compute=90"}, "90"},
      {{"--env", "NOVALUE"}, "NOVALUE"},
      {{"--topology", "topo.txt"}, "topo.txt"},
      {{"--wrap", "no-such-tool x"}, "no-such-tool"},
      {{"--wrap", "sh -c 'x"}, "quote"},
      {{"--show-output", "9"}, "rank 9"},
      {{"--debug", "4"}, "rank 4"},
      {{"absent_binary"}, "absent_binary"},
      {{"text"}, "text"},
      {{"out"}, "folder"},
      {{"/bin/true"}, "muster exec"},
  };
  for (const Mistake& mistake : mistakes) {
    EXPECT_EQ(run("ordinary", "Pass.*", mistake.words), 2) << mistake.named;
    EXPECT_THAT(said, AllOf(StartsWith("muster: "), HasSubstr(mistake.named)));
  }
  EXPECT_FALSE(exists(out / "result.json"));
  EXPECT_EQ(contents(out / "result.json.earlier"), earlier_result);
  EXPECT_THAT(log(0), HasSubstr("Pass.First"));
  EXPECT_EQ(muster("frobnicate", {}), 2);
  EXPECT_EQ(muster("run", {}), 2);
}

TEST_F(Running, AMistypedNeedIsNamedWithItsPlace) {
  env["FAULT"] = "mistyped need";
  EXPECT_EQ(run("own_main", "Later.*"), 2);
  EXPECT_THAT(said, HasSubstr("suite.cpp:7: MUSTER_NEEDS(Suite, Frist) names no test"));
}

TEST_F(Running, OneOfSeveralTasksOfAnotherLauncherRefuses) {
  env["OMPI_COMM_WORLD_SIZE"] = "8";
  EXPECT_EQ(call({program("ordinary")}), 2);
  EXPECT_THAT(said, HasSubstr("--ranks 8"));
}

}  // namespace
}  // namespace muster::testing_support
