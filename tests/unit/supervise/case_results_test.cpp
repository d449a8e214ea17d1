#include "harness/supervise/case_results.hpp"

#include <gmock/gmock.h>

#include "harness/supervise/attempt_result.hpp"

namespace muster::case_results_test {
namespace {

using enum Outcome;

Outcome after(const std::vector<Outcome>& outcomes) {
  std::vector<std::vector<RankResult>> attempts;
  attempts.reserve(outcomes.size());
  for (const Outcome outcome : outcomes) attempts.emplace_back(2, RankResult{outcome});
  return outcome_of(final_results(attempts, false), false);
}

TEST(FinalResults, APassAfterAFailureIsFlakyAndNothingElseClearsIt) {
  EXPECT_EQ(after({crashed, passed}), flaky);
  EXPECT_EQ(after({crashed, failed}), failed);
  EXPECT_EQ(after({crashed, Outcome::skipped}), crashed);
  EXPECT_EQ(after({crashed, Outcome::not_run}), crashed);
  EXPECT_EQ(after({Outcome::not_run, Outcome::skipped}), Outcome::skipped);
}

AttemptResult of_command(Outcome exit, Outcome reported) {
  const RankReport file{.cases = {{{.id = {.name = "S.a"}}, {reported}}}};
  return judge_attempt({{exit}}, {}, {file}, false);
}

TEST(AttemptResult, ACommandsFileReplacesItOnlyIfItsExitAgrees) {
  EXPECT_TRUE(of_command(passed, passed).superseded);
  EXPECT_EQ(of_command(passed, passed).outcome, passed);
  EXPECT_TRUE(of_command(failed, failed).superseded);
  for (const AttemptResult& attempt : {of_command(passed, failed), of_command(failed, passed)}) {
    EXPECT_FALSE(attempt.superseded);
    EXPECT_EQ(attempt.outcome, failed);
  }
}

}  // namespace
}  // namespace muster::case_results_test
