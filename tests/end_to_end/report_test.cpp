// `muster report` over several runs accounts for every run and every shard.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Reporting : public MusterRun {
 protected:
  int run_into(const std::string& folder, const std::string& tests) {
    env["TESTS"] = tests;
    return muster("run", {program("varying"), "--ranks=1", "-o", folder});
  }

  void as_shard(std::optional<int> index) {
    env["GTEST_TOTAL_SHARDS"] = index ? std::optional<std::string>("3") : std::nullopt;
    env["GTEST_SHARD_INDEX"] = index ? std::optional(std::to_string(*index)) : std::nullopt;
  }

  /// One of three shards. Of the two tests, the last shard gets none.
  void run_shard(int index, const std::string& folder,
                 const std::string& tests = "A.Passes B.Passes") {
    as_shard(index);
    ASSERT_EQ(run_into(folder, tests), 0);
    as_shard(std::nullopt);
  }

  int report(const std::string& folder = "runs") { return muster("report", {folder, "-o", out}); }

  static auto has_gap(const std::string& start) {
    return Contains(Pair(StartsWith("(" + start), "not_run"));
  }
};

TEST_F(Reporting, EveryShardIsExpectedOnceEvenAnEmptyOne) {
  run_shard(0, "runs/a");
  run_shard(1, "runs/b");
  EXPECT_THAT(contents(dir / "runs/b/result.json"),
              ContainsRegex("\"shard\":[^}]*\"index\": ?1,[^}]*\"count\": ?3"));
  EXPECT_EQ(report(), 1);
  EXPECT_THAT(outcomes(), AllOf(SizeIs(3), has_gap("shard 2 of 3")));

  run_shard(2, "runs/c");
  EXPECT_EQ(report(), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"A.Passes", "passed"}, {"B.Passes", "passed"}}));

  run_shard(0, "runs/again");
  EXPECT_EQ(report(), 1);
  EXPECT_THAT(outcomes(), has_gap("shard 0 of 3"));
  EXPECT_THAT(said, HasSubstr("runs/a and runs/again"));
}

TEST_F(Reporting, ShardsOfDifferentSelectionsDoNotCompleteEachOther) {
  run_shard(0, "runs/a");
  run_shard(1, "runs/b", "A.Passes C.Passes");
  run_shard(2, "runs/c");
  EXPECT_EQ(report(), 1);
  EXPECT_THAT(outcomes(), has_gap("shard 1 of 3"));
}

TEST_F(Reporting, TheShardVariablesOrARunsOwnFolderMeanOneShard) {
  run_shard(1, "runs/b");
  EXPECT_EQ(report(), 1);
  EXPECT_EQ(report("runs/b"), 0);
  as_shard(1);
  EXPECT_EQ(report(), 0);
  as_shard(0);
  EXPECT_EQ(report(), 1);
  EXPECT_THAT(outcomes(), has_gap("shard 0 of 3"));
}

TEST_F(Reporting, AnEmptyShardPassesButAnEmptySelectionDoesNot) {
  run_shard(2, "runs/c");
  EXPECT_EQ(report("runs/c"), 0);
  as_shard(2);
  EXPECT_EQ(report(), 0);
  as_shard(std::nullopt);
  ASSERT_EQ(run_into("others/full", "A.Passes"), 0);
  ASSERT_EQ(run_into("others/empty", ""), 4);
  EXPECT_EQ(report("others"), 1);
  EXPECT_THAT(outcomes(), has_gap("run in others/empty"));
}

TEST_F(Reporting, MoreShardsThanAReportCouldExpectAreRefused) {
  env["GTEST_SHARD_INDEX"] = "0";
  env["GTEST_TOTAL_SHARDS"] = "65536";
  EXPECT_EQ(run_into("runs/a", "A.Passes"), 0);
  env["GTEST_TOTAL_SHARDS"] = "65537";
  EXPECT_EQ(run_into("runs/a", "A.Passes"), 2);
  EXPECT_THAT(said, HasSubstr("GTEST_TOTAL_SHARDS"));
}

TEST_F(Reporting, ARunCountsHoweverDeepItLies) {
  ASSERT_EQ(run_into("runs/a", "A.Passes"), 0);
  ASSERT_EQ(run_into("runs/job/try/b", "B.Fails"), 1);
  ASSERT_EQ(run_into("runs/a/inner", "C.Fails"), 1);
  EXPECT_EQ(report(), 1);
  EXPECT_EQ(outcomes(),
            (Outcomes{{"A.Passes", "passed"}, {"B.Fails", "failed"}, {"C.Fails", "failed"}}));
}

TEST_F(Reporting, ARunWhoseJournalIsLostOrDamagedIsRed) {
  ASSERT_EQ(run_into("runs/a", "A.Passes"), 0);
  ASSERT_EQ(run_into("whole", "B.Passes"), 0);
  for (const std::string damage :
       {"rm journal.jsonl", "rm journal.jsonl result.json", "rm -r journal.jsonl result.json ranks",
        "find . -mindepth 1 ! -name report.html -delete", "rm -r ./*", ": >journal.jsonl",
        "echo text >journal.jsonl", "sed -i /began/d journal.jsonl",
        "sed -i /ended/p journal.jsonl"}) {
    ASSERT_EQ(call({"sh", "-c", "rm -rf runs/b && cp -r whole runs/b && cd runs/b && " + damage}),
              0);
    EXPECT_EQ(report(), 1) << damage;
    EXPECT_THAT(outcomes(), AllOf(Contains(Pair("A.Passes", "passed")), has_gap("run in runs/b")))
        << damage;
  }
}

TEST_F(Reporting, ACopyOfARunCannotStandInForAnother) {
  ASSERT_EQ(run_into("runs/a", "A.Passes"), 0);
  ASSERT_EQ(run_into("runs/b", "B.Fails"), 1);
  ASSERT_EQ(call({"cp", "runs/a/journal.jsonl", "runs/b"}), 0);
  EXPECT_EQ(report(), 1);
  EXPECT_THAT(outcomes(), has_gap("run in runs/b"));
  EXPECT_THAT(said, HasSubstr("a copy of the one in runs/a"));
}

TEST_F(Reporting, TheSameCommandTwiceIsTwoRuns) {
  env["TESTS"] = "A.Passes";
  for (int turn = 0; turn < 2; ++turn)
    ASSERT_EQ(muster("run", {program("varying"), "-n", "1", "--seed=1", "--output-root=runs"}), 0);
  EXPECT_EQ(report(), 0);
  EXPECT_THAT(entries(), SizeIs(2));
}

TEST_F(Reporting, AnEarlierReportAmongTheRunsIsNoRun) {
  ASSERT_EQ(run_into("runs/a", "A.Passes"), 0);
  ASSERT_EQ(muster("report", {"runs", "-o", "runs/all"}), 0);
  ASSERT_EQ(muster("report", {"runs/a", "-o", "runs/copy"}), 0);
  EXPECT_EQ(report(), 0);
  EXPECT_THAT(entries(), SizeIs(1));
}

TEST_F(Reporting, AnotherToolsJunitBesideTheRunsIsNoRun) {
  ASSERT_EQ(run_into("runs/job/a", "A.Passes"), 0);
  for (const char* file : {"runs/junit.xml", "runs/job/junit.xml"}) write(file, "<testsuite/>");
  EXPECT_EQ(report(), 0);
  EXPECT_THAT(entries(), SizeIs(1));
}

TEST_F(Reporting, ALinkToARunThatIsGoneIsNotPassedOver) {
  EXPECT_EQ(run_into("runs/a", "A.Passes"), 0);
  create_symlink(dir / "gone", dir / "runs/b");
  EXPECT_EQ(report(), 1);
}

}  // namespace
}  // namespace muster::testing_support
