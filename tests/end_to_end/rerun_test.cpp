// What starts from an earlier run: --rerun-failed, reduce and --timings.

#include <set>

#include "tests/end_to_end/looping_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

using Rerunning = LoopingRun;

TEST_F(Rerunning, EachFailureComesBackWithItsSeedAndWorldSize) {
  env["FAILS"] = "T1";
  env["ONE_SEED_IN"] = "4";
  EXPECT_EQ(loop({"--gtest_repeat=8", "--seed=1", "--ranks=3"}), 1);
  EXPECT_EQ(loop({"--rerun-failed"}), 1);
  EXPECT_THAT(visits_to("T1"),
              ElementsAre(Field(&Visit::seed, 1000004), Field(&Visit::seed, 5000016)));
  EXPECT_THAT(entries(), AllOf(SizeIs(2), Each(Field(&Entry::world_size, 3))));
  env["FAILS"] = "";
  EXPECT_EQ(loop({"--rerun-failed"}), 0);
  for (const std::string& text :
       {said, report_file("summary.md"), report_file("report.html"), report_file("junit.xml")})
    EXPECT_THAT(text, HasSubstr("only what did not pass in"));
  EXPECT_EQ(loop({"--rerun-failed"}), 4) << "nothing is left";
}

TEST_F(Rerunning, WithoutAnOutputFolderItTakesTheNewestRunOfItsBinary) {
  const Words again = {program("looping"), "--rerun-failed"};
  EXPECT_EQ(muster("run", again), 2);
  for (const char* test : {"T0", "T2"}) {
    env["FAILS"] = test;
    EXPECT_EQ(muster("run", {program("looping")}), 1);
  }
  EXPECT_EQ(muster("exec", {"--", "true"}), 0);
  EXPECT_EQ(muster("run", again), 1);
  EXPECT_THAT(said, AllOf(HasSubstr("1 test: 1 failed"), HasSubstr("S0.T2")));
}

TEST_F(Rerunning, AFaultOutsideTheTestsBringsBackAllThatCouldHaveCausedIt) {
  env["LEAKS"] = "T1";
  EXPECT_EQ(loop(), 1);
  EXPECT_EQ(loop({"--rerun-failed"}), 1);
  env["LEAKS"] = "";
  EXPECT_EQ(loop({"--rerun-failed"}), 0);
  EXPECT_THAT(entries(), SizeIs(3));
}

TEST_F(Rerunning, OnlyAPassClearsAFailure) {
  env["FAILS"] = "T1 T2";
  for (const auto& [name, value] : {std::pair{"SKIPS", "T2"}, {"COUNT", "2"}}) {
    EXPECT_EQ(loop(), 1);
    const Variables before = env;
    env["FAILS"] = "";
    env[name] = value;
    EXPECT_EQ(loop({"--rerun-failed"}), 1) << name;
    EXPECT_EQ(entry("S0.T1").outcome, "passed");
    env = before;
  }
}

TEST_F(Rerunning, FailuresThatAFilterLeavesOutAreCounted) {
  env["FAILS"] = "T1 T2";
  EXPECT_EQ(loop(), 1);
  env["FAILS"] = "";
  EXPECT_EQ(loop({"--rerun-failed", "--gtest_filter=*T1"}), 0);
  EXPECT_THAT(said, HasSubstr("less 1 failure not selected here"));
  EXPECT_EQ(loop({"--rerun-failed"}), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T2", "passed"}})) << "the next rerun still finds it";
  EXPECT_EQ(loop({"--rerun-failed"}), 4);
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T2", "passed"}}))
      << "with nothing to rerun, the folder stays";
}

TEST_F(Rerunning, EachShardAndEachBinaryTakesItsOwnNewestRun) {
  env["FAILS"] = "T1";
  create_symlink(program("looping"), dir / "other");
  const auto codes_of_shards = [&](const std::string& option) {
    std::vector<int> codes;
    for (const std::string index : {"0", "1", "2"})
      codes.push_back(muster("run", {program("looping"), "--gtest_total_shards=3",
                                     "--gtest_shard_index=" + index, option}));
    return codes;
  };
  EXPECT_THAT(codes_of_shards("--brief"), ElementsAre(0, 1, 0));
  EXPECT_THAT(codes_of_shards("--rerun-failed"), ElementsAre(4, 1, 4));
  EXPECT_EQ(muster("run", {program("looping"), "--rerun-failed"}), 2);
  EXPECT_THAT(said, HasSubstr("is one of 3 shards"));
  EXPECT_EQ(muster("run", {program("looping")}), 1);
  EXPECT_EQ(muster("run", {"./other"}), 1);
  EXPECT_EQ(muster("run", {"./other", program("looping"), "--rerun-failed"}), 1);
  EXPECT_THAT(said, HasSubstr("2 tests: 2 failed"));
}

TEST_F(Rerunning, AShardKeepsItsFailureWhereverTheTestWouldBeDealtNow) {
  env.insert({{"FAILS", "T1"}, {"GTEST_TOTAL_SHARDS", "2"}, {"GTEST_SHARD_INDEX", "0"}});
  ASSERT_EQ(loop({"--gtest_filter=-*T0"}), 1);
  EXPECT_EQ(loop({"--rerun-failed"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T1", "failed"}}));
}

class RerunningACommand : public Rerunning {
 protected:
  /// Its JUnit file has the test `a` and these `cases`. Its arguments are always the same.
  int exec(const std::string& cases, const std::string& rest, const std::string& option) {
    write("one.xml", "<testsuite><testcase name='a'/>" + cases + "</testsuite>");
    write("rest.sh", rest);
    return muster("exec", {option, "-o", out, "--", "sh", "-c", "cp one.xml {junit}; . ./rest.sh"});
  }
};

TEST_F(RerunningACommand, AFailedTestThatACommandNoLongerReportsIsNotCleared) {
  for (const auto& [cases, code] : {std::pair{"", 1}, {"<testcase name='b'/>", 0}}) {
    EXPECT_EQ(exec("<testcase name='b'><failure/></testcase>", "exit 1", "--brief"), 1);
    EXPECT_EQ(exec(cases, "exit 0", "--rerun-failed"), code);
  }
}

TEST_F(RerunningACommand, ACommandsOwnFailureIsNotClearedIfOneOfItsTestsNowSkips) {
  ASSERT_EQ(exec("<testcase name='b'></testcase>", "exit 1", "--brief"), 1);
  EXPECT_EQ(exec("<testcase name='b'><skipped/></testcase>", "exit 0", "--rerun-failed"), 1);
  EXPECT_EQ(exec("<testcase name='b'></testcase>", "exit 0", "--rerun-failed"), 0);
}

TEST_F(Rerunning, TestsBeforeACrashRunAgainOnceAllElsePassesAndGetNoEntries) {
  env["CRASHES"] = "T1";
  ASSERT_EQ(loop({"--seed=5"}), 1);
  EXPECT_EQ(loop({"--rerun-failed"}), 1);
  EXPECT_THAT(visits_to("T0"), IsEmpty());
  env["CRASHES"] = "";
  EXPECT_EQ(loop({"--rerun-failed"}), 0);
  EXPECT_THAT(visits_to("T0"), ElementsAre(Field(&Visit::seed, 5)));
  EXPECT_THAT(visits_to("T2"), IsEmpty());
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T1", "passed"}}));
  EXPECT_EQ(loop({"--rerun-failed"}), 4);
  EXPECT_THAT(visits_to("T0"), IsEmpty());
}

TEST_F(Rerunning, ATestBeforeACrashThatNowFailsGetsAnEntry) {
  env["CRASHES"] = "T1";
  ASSERT_EQ(loop(), 1);
  env["CRASHES"] = "";
  env["FAILS"] = "T0";
  EXPECT_EQ(loop({"--rerun-failed"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T0", "failed"}, {"S0.T1", "passed"}}));
}

TEST_F(Rerunning, ATestBeforeACrashMayNotSkipUnderFailOnSkip) {
  env["CRASHES"] = "T1";
  ASSERT_EQ(loop({"--fail-on-skip"}), 1);
  env["CRASHES"] = "";
  env["SKIPS"] = "T0";
  EXPECT_EQ(loop({"--rerun-failed", "--fail-on-skip"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"S0.T0", "skipped"}, {"S0.T1", "passed"}}));
}

TEST_F(Rerunning, ACommandThatPassedIsNotRunAgain) {
  write("muster.toml",
        "[suites.good]\nexec = ['touch', 'ran']\n[suites.bad]\nexec = ['test', '-e', 'mended']\n");
  ASSERT_EQ(muster("test", {"-o", out}), 1);
  ASSERT_TRUE(std::filesystem::remove(dir / "ran"));
  write("mended", "");
  EXPECT_EQ(muster("test", {"-o", out, "--rerun-failed"}), 0);
  EXPECT_FALSE(exists(dir / "ran"));
}

TEST_F(Rerunning, ACommandWithOtherArgumentsIsAnotherCommand) {
  const auto exec = [&](const char* option, const char* script) {
    return muster("exec", {"-n1", option, "--", "sh", "-c", script});
  };
  ASSERT_EQ(exec("--brief", "false"), 1);
  EXPECT_EQ(exec("--rerun-failed", "true"), 2);
  EXPECT_THAT(said, HasSubstr("no run of sh with these arguments"));
  ASSERT_EQ(exec("--brief", "true"), 0);
  EXPECT_EQ(exec("--rerun-failed", "false"), 1);
}

class Reducing : public LoopingRun {
 protected:
  std::string last_line() const { return said.substr(said.rfind('\n', said.size() - 2) + 1); }
};

TEST_F(Reducing, FindsThePollutersAndTheFewestRanks) {
  env.insert({{"COUNT", "30"}, {"POLLUTERS", "T4 T17"}, {"VICTIM", "T25"}, {"LEAST_RANKS", "3"}});
  EXPECT_EQ(loop({"--ranks=4"}), 1);
  const std::string journal = report_file("journal.jsonl");
  ASSERT_EQ(muster("reduce", {out}), 0);
  EXPECT_THAT(last_line(), HasSubstr("--ranks 3 --gtest_filter=S0.T4:S1.T17:S2.T25 "));
  EXPECT_EQ(call({"sh", "-c", last_line()}), 1);
  EXPECT_EQ(report_file("journal.jsonl"), journal);
}

TEST_F(Reducing, KeepsAShuffledOrder) {
  env.insert({{"COUNT", "20"}, {"POLLUTERS", "T15"}, {"VICTIM", "T2"}});
  int seed = 1;
  while (seed < 30 && loop({"--gtest_shuffle", "--gtest_random_seed=" + std::to_string(seed)}) == 0)
    ++seed;
  ASSERT_EQ(muster("reduce", {out}), 0);
  EXPECT_THAT(said, HasSubstr("it fails on 1 rank, after S1.T15 ("));
}

TEST_F(Reducing, FindsTheTestBehindAFailedTearDown) {
  env.insert({{"COUNT", "12"}, {"LEAKS", "T7"}});
  EXPECT_EQ(loop(), 1);
  ASSERT_EQ(muster("reduce", {out}), 0);
  EXPECT_THAT(last_line(), HasSubstr("--ranks 1 --gtest_filter=S0.T7 "));
}

TEST_F(Reducing, AnotherFailureIsNotTheSame) {
  env["FAILS"] = "T1";
  EXPECT_EQ(loop(), 1);
  env["FAILS"] = "";
  env["CRASHES"] = "T1";
  EXPECT_EQ(muster("reduce", {out}), 1);
  EXPECT_EQ(muster("reduce", {out, "--test=*T2"}), 2);
}

TEST_F(Reducing, ACommandHasOnlyItsRanks) {
  EXPECT_EQ(muster("exec", {"-n5", "--", "test", "{rank}", "!=", "2"}), 1);
  ASSERT_EQ(muster("reduce", {}), 0);
  EXPECT_THAT(last_line(), MatchesRegex("muster exec --ranks 3 --seed [0-9]+ -- test .*"));
}

class Balancing : public LoopingRun {
 protected:
  int shard(int index, const std::string& timings) {
    env["GTEST_TOTAL_SHARDS"] = "2";
    env["GTEST_SHARD_INDEX"] = std::to_string(index);
    const int code = muster(
        "run", {program("looping"), "--timings", timings, "-o", "shards/" + std::to_string(index)});
    env["GTEST_TOTAL_SHARDS"] = env["GTEST_SHARD_INDEX"] = std::nullopt;
    return code;
  }
};

TEST_F(Balancing, SlowTestsGoApartAndEachTestRunsOnce) {
  env.insert({{"COUNT", "4"}, {"SLOW", "T0 T2"}, {"SLOW_MS", "500"}});
  EXPECT_EQ(muster("run", {program("looping"), "-o", "earlier"}), 0);
  env["COUNT"] = "6";
  env["SLOW"] = "";
  for (const int index : {0, 1}) {
    EXPECT_EQ(shard(index, "earlier"), 0);
    EXPECT_NE(said.find("S0.T0") == std::string::npos, said.find("S0.T2") == std::string::npos);
  }
  EXPECT_EQ(muster("report", {"shards", "-o", out}), 0);
  EXPECT_THAT(outcomes(), SizeIs(6));
  EXPECT_THAT(entries(), SizeIs(6));

  env["SLOW"] = "T5";
  EXPECT_EQ(muster("run", {program("looping"), "-o", "other"}), 0);
  EXPECT_EQ(shard(1, "other"), 0);
  EXPECT_EQ(muster("report", {"shards", "-o", out}), 1) << "the shards were dealt differently";
}

TEST_F(Balancing, TimingsThatAreMissingOrWouldChangeAreRefused) {
  EXPECT_EQ(shard(0, "nowhere"), 2);
  EXPECT_EQ(muster("run", {program("looping"), "-o", "shards/old"}), 0);
  EXPECT_EQ(shard(0, "shards/"), 2);
  EXPECT_THAT(said, HasSubstr("this run's own results"));
}

}  // namespace
}  // namespace muster::testing_support
