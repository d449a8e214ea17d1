// `muster merge` over other tools' files, which state neither their rank nor how many there are.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Merging : public MusterRun {
 protected:
  /// Writes a file of one case, and returns its name.
  std::string file(const std::string& name, const std::string& in_case = "",
                   const std::string& totals = "") const {
    write(name, "<testsuite name='suite' " + totals + "><testcase classname='suite' name='case'>" +
                    in_case + "</testcase></testsuite>");
    return name;
  }

  int merge(int ranks, Words files) {
    files.insert(files.end(), {"--ranks", std::to_string(ranks), "-o", out});
    return muster("merge", files);
  }

  const std::string failure = "<failure message='the real cause'/>";
};

TEST_F(Merging, TheCountOfRanksIsRequired) {
  EXPECT_EQ(muster("merge", {file("a.xml"), file("b.xml")}), 2);
  EXPECT_THAT(said, HasSubstr("--ranks"));
  EXPECT_EQ(merge(2, {"a.xml", "b.xml"}), 0);
  EXPECT_EQ(merge(1, {"a.xml", "b.xml"}), 2);
  EXPECT_THAT(said, HasSubstr("2 files were given for 1 rank"));
  EXPECT_FALSE(exists(out / "result.json")) << "the green report of the merge before";
}

TEST_F(Merging, ARankThatLeftNoFileIsBlamed) {
  EXPECT_EQ(merge(4, {file("rank-0.xml"), file("rank-2.xml")}), 1);
  EXPECT_THAT(entry("(report of rank 1)").blamed, ElementsAre(1));
  EXPECT_THAT(entry("(report of rank 3)").blamed, ElementsAre(3));
}

TEST_F(Merging, NamesThatNumberTheRanksGiveTheRank) {
  const std::vector<Words> sets = {{"job7-rank2.xml", "job8-rank0.xml", "job9-rank1.xml"},
                                   {"py3-2.xml", "py3-0.xml", "py3-1.xml"},
                                   {"node3.xml", "node1.xml", "node2.xml"}};
  for (const Words& names : sets) {
    EXPECT_EQ(merge(3, {file(names[0], failure), file(names[1]), file(names[2])}), 1);
    EXPECT_THAT(entry("suite.case").blamed, ElementsAre(2)) << names[0];
    EXPECT_THAT(entry("suite.case").message, HasSubstr(names[0]));
  }
}

TEST_F(Merging, OtherNumbersLeaveTheRankToTheOrder) {
  EXPECT_EQ(merge(2, {file("pid-9182.xml", failure), file("pid-4410.xml")}), 1);
  EXPECT_THAT(entry("suite.case").blamed, ElementsAre(0));
}

TEST_F(Merging, AFileOfARankBeyondTheCountIsRefused) {
  EXPECT_EQ(merge(2, {file("rank-0.xml"), file("rank-5.xml")}), 2);
  EXPECT_THAT(said, HasSubstr("rank-5.xml is of rank 5"));
}

TEST_F(Merging, OneFileTwiceIsRefusedUnderAnyName) {
  create_symlink(dir / file("a.xml"), dir / "link.xml");
  for (const char* again : {"a.xml", "./a.xml", "link.xml"}) {
    EXPECT_EQ(merge(2, {"a.xml", again}), 2) << again;
    EXPECT_THAT(said, AllOf(HasSubstr(again), HasSubstr("one file per rank")));
  }
}

TEST_F(Merging, AFailureThatOnlyTheTotalsShowIsRed) {
  for (const char* totals : {"failures='1'", "errors='2'"}) {
    EXPECT_EQ(merge(1, {file("a.xml", "", totals)}), 1) << totals;
    EXPECT_THAT(said, HasSubstr("which none of its cases shows"));
  }
  EXPECT_EQ(merge(1, {file("a.xml", failure, "failures='1'")}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"suite.case", "failed"}}));
}

TEST_F(Merging, ExecTooSeesAFailureThatOnlyTheTotalsShow) {
  const std::string report = file("a.xml", "", "errors='1'");
  EXPECT_EQ(muster("exec", {"-n", "2", "-o", out, "--", "cp", report, "{junit}"}), 1);
  EXPECT_THAT(said, HasSubstr("which none of its cases shows"));
}

TEST_F(Merging, SurefiresCountOfFlakyAttemptsPasses) {
  const std::string attempt = "<flakyFailure message='once'/>";
  EXPECT_EQ(merge(1, {file("a.xml", attempt + attempt, "failures='2'")}), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"suite.case", "flaky"}}));
  EXPECT_EQ(merge(1, {file("a.xml", attempt, "failures='2'")}), 1);
}

TEST_F(Merging, TestsThatGoogleTestPassedOverAfterAFailedSetUpDidNotRun) {
  const auto skipped_at = [&](const std::string& timestamp) {
    write("a.xml",
          "<testsuite><testcase classname='S' name='t' status='run' result='skipped' time='0' "
          "timestamp='" +
              timestamp + "'><skipped/></testcase></testsuite>");
    return merge(1, {"a.xml"});
  };
  EXPECT_EQ(skipped_at("1970-01-01T00:00:00.000"), 1);
  EXPECT_EQ(skipped_at("2026-01-01T00:00:00.000"), 77);
}

}  // namespace
}  // namespace muster::testing_support
