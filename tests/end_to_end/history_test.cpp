// `muster report` over runs of several commits.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class CommitHistory : public MusterRun {
 protected:
  void SetUp() override {
    env["GIT_CONFIG_GLOBAL"] = "/dev/null";
    if (call({"sh", "-c", "git init -q"}) != 0) GTEST_SKIP() << "there is no git";
  }

  std::string commit_on(const std::string& day) {
    env["GIT_COMMITTER_DATE"] = day + "T00:00:00Z";
    EXPECT_EQ(call({"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid",
                    "commit", "-q", "--allow-empty", "-m", day}),
              0);
    call({"git", "rev-parse", "HEAD"});
    return said.substr(0, said.find('\n'));
  }

  int run_at(const std::string& commit) {
    EXPECT_EQ(call({"git", "checkout", "-q", commit}), 0);
    out = dir / "runs" / commit;
    return run("swept", "Plain.Measures", {}, 2);
  }

  int report(const Words& options = {}) {
    out = dir / "all";
    Words words = {"runs", "-o", out};
    words.insert(words.end(), options.begin(), options.end());
    return muster("report", words);
  }
};

TEST_F(CommitHistory, GoesByTheCommitsTimesAndLeavesTheVerdictAlone) {
  const std::string older = commit_on("2020-01-01");
  const std::string newer = commit_on("2020-01-02");
  ASSERT_EQ(run_at(newer), 0);
  EXPECT_EQ(report(), 0);
  EXPECT_THAT(contents(out / "summary.md"), Not(HasSubstr("## History")));

  env["FAIL"] = "1";
  ASSERT_EQ(run_at(older), 1);
  const std::string both = older + "\",[^}]*2020-01-01T00:00:00Z[^}]*\"failed\": true.*" + newer +
                           "\",[^}]*2020-01-02T00:00:00Z[^}]*\"failed\": false";
  for (const Words& options : {Words{}, Words{"--latest"}}) {
    EXPECT_EQ(report(options), 1);
    EXPECT_THAT(contents(out / "result.json"), ContainsRegex(both));
    EXPECT_THAT(contents(out / "report.html"), HasSubstr("<h2>History</h2>"));
  }
  report();
  EXPECT_THAT(contents(out / "measurements.csv"), AllOf(HasSubstr(older), HasSubstr(newer)));
}

}  // namespace
}  // namespace muster::testing_support
