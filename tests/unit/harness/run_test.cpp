#include <gmock/gmock.h>

#include <csignal>

#include <sstream>

#include "core/model/error.hpp"
#include "harness/cli/values.hpp"
#include "harness/launch/shell_words.hpp"
#include "harness/results/journal.hpp"
#include "harness/results/run_state.hpp"
#include "harness/run/queue.hpp"
#include "harness/supervise/step_judge.hpp"

namespace muster {
namespace {

using namespace testing;

// Users keep journals, so this text must stay readable as it is.
const std::string journal_in_format_one =
    R"({"format":1,"record":"opened","manifest":{"ranks":2,"seed":18446744073709551615},"policy":{"fail_on_flaky":true}}
{"record":"planned","cases":[{"binary":"b","name":"S.a","suite":"S","world_size":2},{"binary":"b","name":"S.b","suite":"S","world_size":2}]}
{"record":"ended","case":0,"attempt":0,"ranks":[{"outcome":"crashed","held_up":true},{"outcome":"crashed","notes":[{"text":"killed"}]}]}
{"record":"ended","case":0,"attempt":1,"ranks":[{"outcome":"passed","seconds":1.5},{"outcome":"passed"}]}
{"record":"began","case":1,"attempt":0}
{"record":"noted","case":1,"attempt":0,"rank":1,"file":"a.cpp","line":3,"text":"wrong"}
)";

Report replay(const std::string& text) {
  std::istringstream lines(text);
  RunState state;
  read_journal(lines, "journal.jsonl", [&](Record record) { state.apply(std::move(record)); });
  return state.report(state.rank_reports());
}

TEST(Journal, FormatOneOpens) {
  const Report report =
      replay(journal_in_format_one + R"({"record":"closed","seconds":2.0,"signal":15})");
  EXPECT_EQ(report.verdict, Verdict::interrupted);
  EXPECT_EQ(report.manifest.seed, ~std::uint64_t{0});
  ASSERT_THAT(report.cases, SizeIs(2));
  EXPECT_EQ(report.cases[0].outcome, Outcome::flaky);
  EXPECT_EQ(report.cases[0].duration, Seconds(1.5));
  EXPECT_EQ(report.cases[1].outcome, Outcome::failed);
  EXPECT_THAT(report.cases[1].blamed_ranks, ElementsAre(1));
}

TEST(Journal, CutAnywhereItIsReadAndDoesNotPass) {
  for (std::size_t size = journal_in_format_one.find('\n'); size <= journal_in_format_one.size();
       ++size) {
    EXPECT_EQ(replay(journal_in_format_one.substr(0, size)).verdict, Verdict::failed) << size;
  }
}

TEST(Journal, DamageIsNamedWithItsLine) {
  for (const char* line :
       {"garbage", "[]", R"({"record":"other"})", R"({"record":"began","case":9})",
        R"({"record":"began","case":"x"})", R"({"record":"noted","case":0,"rank":-1})",
        R"({"record":"ended","case":0,"ranks":[{"outcome":"passed"}]})",
        R"({"record":"opened"})"}) {
    const std::string text = journal_in_format_one + line + "\n{\"record\":\"closed\"}\n";
    EXPECT_THAT([&] { replay(text); }, ThrowsMessage<UsageError>(HasSubstr("journal.jsonl:7")))
        << line;
  }
  EXPECT_THAT([] { replay(R"({"format":3})"); },
              ThrowsMessage<UsageError>(HasSubstr("newer muster")));
  EXPECT_THAT([] { replay(""); }, ThrowsMessage<UsageError>(HasSubstr("empty")));
}

std::vector<std::size_t> take_all(JobQueue& queue) {
  std::vector<std::size_t> taken;
  while (const auto job = queue.take()) taken.push_back(job->attempts.at(0).case_index);
  return taken;
}

TEST(JobQueue, LeasesDisjointGpusSideBySideAndInOrder) {
  const std::vector<Lease> leases = {{{0}}, {{0, 1}}, {{1}}, {{2}}, {{3}, true}, {{2}}};
  JobQueue queue;
  for (std::size_t i = 0; i < leases.size(); ++i) queue.push_back({leases[i], {{i, 0}}});
  EXPECT_THAT(take_all(queue), ElementsAre(0, 3));
  queue.give_back(leases[0]);
  queue.give_back(leases[3]);
  for (const std::size_t next : {1, 2, 4, 5}) {
    EXPECT_THAT(take_all(queue), ElementsAre(next));
    queue.give_back(leases[next]);
  }
  EXPECT_FALSE(queue.has_jobs(0));
}

TEST(JobQueue, KeepsEachOwnersLimitAndLendsTheJunitFilesOnce) {
  const std::vector<Lease> leases = {{.gpus = {0}, .junit_files = true},
                                     {.gpus = {1}},
                                     {.gpus = {2}, .junit_files = true, .owner = 1},
                                     {.gpus = {1}, .owner = 1}};
  JobQueue queue;
  queue.limit(0, 1);
  for (std::size_t i = 0; i < leases.size(); ++i) queue.push_back({leases[i], {{i, 0}}});
  EXPECT_THAT(take_all(queue), ElementsAre(0, 3));
}

TEST(StepJudge, FailsACollectiveThatIsTooLargeBeforeItIsSent) {
  NcclLineup lineup(2);
  const Assignment assignment{.world_size = 2};
  StepJudge judge(assignment, {StepKind::test, "S.a"}, false, lineup);
  judge.on(0, event::Collective{"all_gather", -1, "", event::most_collective_bytes}, {});
  const auto order = judge.on(1, event::Collective{"all_gather", -1, "x"}, {});
  EXPECT_TRUE(std::holds_alternative<order::Cancel>(order.value()));
  EXPECT_THAT(judge.results({}, Observations(2)),
              Each(Field(&RankResult::outcome, Outcome::failed)));
}

TEST(StepJudge, BlamesAnUnannouncedDeathThatFollowsAFailureAtOnce) {
  for (const double delay : {0.01, 2.0}) {
    NcclLineup lineup(2);
    const Assignment assignment{.world_size = 2, .unpaced = true};
    StepJudge judge(assignment, {StepKind::test, "S.a"}, false, lineup);
    judge.on(0, event::Failed{{.text = "lost its peer"}, true}, Seconds(10));
    judge.on(1, event::Exited{.signal = SIGSEGV}, Seconds(10 + delay));
    EXPECT_EQ(judge.results({}, Observations(2))[1].held_up, delay > 1);
  }
}

TEST(Words, AreCutAsAShellWouldWithoutExpansion) {
  EXPECT_THAT(read_words(R"( a\ b 'c "d' "e\"\f" '' $HOME*)"),
              ElementsAre("a b", "c \"d", "e\"\\f", "", "$HOME*"));
}

}  // namespace
}  // namespace muster
