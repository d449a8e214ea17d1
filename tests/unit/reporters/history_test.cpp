#include "harness/results/history.hpp"

#include <gmock/gmock.h>

#include <functional>

#include "reporters/markdown/summary.hpp"
#include "tests/unit/reporters/measured_samples.hpp"

namespace muster::samples {
namespace {

Report run_of_commit(const std::string& commit, std::int64_t committed, double median) {
  Report run = report({measuring("S.t", {timed("m", median)})});
  run.manifest.commit = commit;
  run.manifest.committed = committed;
  run.manifest.host = "here";
  return run;
}

History history_over(const std::vector<Report>& runs) {
  HistoryBuilder builder;
  for (const Report& run : runs) builder.add(run);
  return builder.finish();
}

TEST(History, PoolsTheRunsOfACommit) {
  Report all;
  all.history = history_over({run_of_commit("a", 2, 9), run_of_commit("a", 2, 2),
                              run_of_commit("b", 1, 2), run_of_commit("a", 2, 3)});
  const HistoryPoint& last = all.history.measurements.at(0).points.at(1);
  EXPECT_EQ(last.runs, 3);
  EXPECT_DOUBLE_EQ(last.low, 1.98);
  EXPECT_DOUBLE_EQ(last.high, 9.09);
  EXPECT_THAT(summary_markdown(all),
              testing::HasSubstr("| S.t | m | 2 ranks, hot | a | 3.000 s | +50.0% |"));
}

TEST(History, FallsBackOnWhenACommitWasFirstRun) {
  std::vector runs = {run_of_commit("a", 0, 1), run_of_commit("b", 100, 1),
                      run_of_commit("c", 100, 1), run_of_commit("d", 0, 1)};
  runs[0].manifest.started = "1970-01-01T00:02:00Z";
  runs[1].manifest.started = "2020-01-02T00:00:00Z";
  runs[2].manifest.started = "2020-01-01T00:00:00Z";
  runs[3].manifest.started = "1970-01-01T00:01:00Z";
  std::string order;
  for (const Commit& commit : history_over(runs).commits) order += commit.hash;
  EXPECT_EQ(order, "dcba");
}

TEST(History, JoinsOnlyWhatIsComparable) {
  const auto record = [](Report& run) -> MeasurementRecord& {
    return run.cases[0].ranks[0]->measurements[0];
  };
  const std::vector<std::function<void(Report&)>> differences = {
      [&](Report& run) { record(run).gpu = "H200"; },
      [&](Report& run) { record(run).processor = "Epyc"; },
      [&](Report& run) { record(run).shared = true; },
      [&](Report& run) { record(run).mode = "cold"; },
      [&](Report& run) { record(run).name = "m[n=1]"; },
      [](Report& run) { run.cases[0].info.id.world_size = 4; },
      [](Report& run) { run.cases[0].info.id.name = "S.u"; },
      [](Report& run) { run.cases[0].info.id.binary = "other"; },
      [](Report& run) {
        run.cases[0].ranks[0]->host = "one";
        run.cases[0].ranks[1]->host = "two";
      },
      [](Report& run) {
        run.manifest.command = {"muster", "profile"};
      },
      [](Report& run) { run.manifest.commit = "a"; },
      [](Report& run) { run.manifest.commit = ""; }};
  for (std::size_t i = 0; i < differences.size(); ++i) {
    std::vector runs = {run_of_commit("a", 1, 1), run_of_commit("b", 2, 1)};
    ASSERT_EQ(history_over(runs).measurements.size(), 1U);
    differences[i](runs[1]);
    EXPECT_EQ(history_over(runs).measurements.size(), 0U) << i;
  }
}

TEST(History, TakesNoChangeBetweenHosts) {
  std::vector runs = {run_of_commit("a", 1, 1), run_of_commit("b", 2, 5), run_of_commit("c", 3, 2)};
  runs[1].manifest.host = "elsewhere";
  const std::vector<HistoryPoint> points = history_over(runs).measurements.at(0).points;
  EXPECT_EQ(points.at(1).change, std::nullopt);
  EXPECT_EQ(points.at(2).change, 1);
}

}  // namespace
}  // namespace muster::samples
