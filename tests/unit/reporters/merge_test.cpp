#include "core/model/merge.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "core/model/error.hpp"
#include "tests/unit/reporters/samples.hpp"

namespace muster::samples {
namespace {

using enum Outcome;
using testing::ElementsAre;
using testing::HasSubstr;

/// As "crashed 1 3": the outcome and the blamed ranks.
std::string ruling(const CaseResult& merged) {
  std::string text(name_of(merged.outcome));
  for (const int rank : merged.blamed_ranks) text += " " + std::to_string(rank);
  return text;
}

std::string ruling(const Shares& shares, const Policy& policy = {}) {
  return ruling(merge_case({}, shares, policy));
}

std::vector<std::string> rulings(const Report& merged) {
  std::vector<std::string> all;
  all.reserve(merged.cases.size());
  for (const CaseResult& entry : merged.cases)
    all.push_back(entry.info.id.name + " " + ruling(entry));
  return all;
}

/// One passing case per letter.
RankReport passing(const std::string& letters, std::optional<int> rank = {}) {
  RankReport file{.origin = letters + ".xml", .rank = rank};
  for (const char letter : letters) file.cases.push_back({info({letter}, 0), pass});
  return file;
}

Report judged(const std::vector<RankResult>& results, const Policy& policy = {}) {
  RankReport file;
  for (const RankResult& entry : results) {
    file.cases.push_back({info("S.t" + std::to_string(file.cases.size()), 1), entry});
  }
  return merge({file}, policy);
}

TEST(MergeCase, BlamesThoseAtFaultAndTakesTheGravestOutcome) {
  EXPECT_EQ(ruling({share(failed), pass, share(crashed), share(timed_out)}), "crashed 0 2 3");
  EXPECT_EQ(ruling({share(diverged), share(timed_out)}), "timed_out 0 1");
  EXPECT_EQ(ruling({share(failed), share(diverged)}), "diverged 0 1");
  EXPECT_EQ(ruling({held_up(crashed), share(failed), share(not_run), std::nullopt}), "failed 1");
}

TEST(MergeCase, BlamesNobodyWhenAllWereHeldUp) {
  EXPECT_EQ(ruling({held_up(timed_out), held_up(timed_out)}), "timed_out");
  EXPECT_EQ(ruling({pass, held_up(passed)}), "not_run");
}

TEST(MergeCase, BlamesTheMinorityForWhetherATestExists) {
  EXPECT_EQ(ruling({pass, std::nullopt, pass}), "diverged 1");
  EXPECT_EQ(ruling({std::nullopt, std::nullopt, pass}), "diverged 2");
  EXPECT_EQ(ruling({skip, std::nullopt}), "diverged 0 1");
  EXPECT_EQ(ruling(Shares{}), "not_run");
}

TEST(MergeCase, ALoneSkipDivergesUnlessAllowed) {
  EXPECT_EQ(ruling({skip, skip}), "skipped");
  EXPECT_EQ(ruling({skip, pass, skip}), "diverged 0 2");
  EXPECT_EQ(ruling({skip, pass}, {.allow_partial_skips = true}), "passed");
  EXPECT_EQ(ruling({share(not_run), pass}, {.allow_partial_skips = true}), "not_run");
}

TEST(MergeCase, IsFlakyIfAnyRankWasAndNoneIsBad) {
  EXPECT_EQ(ruling({pass, share(flaky)}), "flaky");
  EXPECT_EQ(ruling({pass, RankResult{.outcome = passed, .earlier = {share(crashed)}}}), "flaky");
  EXPECT_EQ(ruling({share(failed), share(flaky)}), "failed 0");
}

TEST(MergeCase, TakesTheSlowestTimeAndIsExcusedOnlyOnEveryRank) {
  EXPECT_EQ(result("a", {RankResult{.duration = Seconds(2)}, pass}).duration, Seconds(2));
  EXPECT_TRUE(result("a", {excused(skipped), excused(skipped)}).excused);
  EXPECT_FALSE(result("a", {excused(not_run), share(not_run)}).excused);
  EXPECT_FALSE(result("a", {excused(failed)}).excused);
}

TEST(Merge, LinesCasesUpByNameAndNamesakesByOrder) {
  EXPECT_THAT(rulings(merge({passing("baa"), passing("cab"), passing("aba")}, {})),
              ElementsAre("b passed", "a passed", "a diverged 1", "c diverged 1"));
}

TEST(Merge, ExpectsACaseOnlyOnTheRanksOfItsWorld) {
  std::vector<RankReport> files(3);
  for (int rank = 0; rank < 3; ++rank) {
    if (rank < 2) files[rank].cases.push_back({info("small", 2), pass});
    files[rank].cases.push_back({info("large", 8), skip});
  }
  EXPECT_THAT(rulings(merge(files, {})), ElementsAre("small passed", "large skipped"));
  files[2].cases.push_back({info("small", 2), share(failed)});
  EXPECT_EQ(rulings(merge(files, {})).front(), "small failed 2");
}

TEST(Merge, NoCasePassesWithoutARanksReport) {
  const Report merged = merge({passing("a"), {.origin = "x.xml", .unreadable = "it is empty"}}, {});
  EXPECT_THAT(rulings(merged), ElementsAre("a not_run", "(report of rank 1) not_run 1"));
  EXPECT_THAT(merged.cases.back().cause, HasSubstr("x.xml: it is empty"));
  EXPECT_EQ(merged.verdict, Verdict::failed);
}

TEST(Merge, AStatedRankOrCountRevealsAMissingFile) {
  EXPECT_EQ(rulings(merge({passing("", 0), passing("", 2)}, {})).at(0),
            "(report of rank 1) not_run 1");
  EXPECT_EQ(rulings(merge({{.rank = 0, .rank_count = 2}}, {})).at(0),
            "(report of rank 1) not_run 1");
}

TEST(Merge, ABrokenFileTakesTheRankThatIsLeft) {
  const Report merged = merge({passing("", 0), passing("", 2), {.unreadable = "torn"}}, {});
  EXPECT_THAT(rulings(merged), ElementsAre("(report of rank 1) not_run 1"));
  EXPECT_THAT(merged.cases[0].cause, HasSubstr("torn"));
}

TEST(Merge, RefusesToFillInMillionsOfMissingResults) {
  RankReport lone = passing(std::string(200, 'a'), 0);
  lone.rank_count = 16384;
  EXPECT_THAT([&] { merge({lone}, {}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("16383 of their files are missing")));
}

TEST(Merge, RefusesTwoReportsOfOneRank) {
  EXPECT_THAT(
      [] {
        merge({passing("a", 1), passing("b")}, {});
      },
      testing::ThrowsMessage<UsageError>(HasSubstr("a.xml and b.xml")));
}

TEST(Verdict, FollowsTheCases) {
  EXPECT_EQ(merge({}, {}).verdict, Verdict::empty);
  EXPECT_EQ(judged({}).verdict, Verdict::empty);
  EXPECT_EQ(judged({skip}).verdict, Verdict::skipped);
  EXPECT_EQ(judged({skip, share(flaky)}).verdict, Verdict::passed);
  EXPECT_EQ(judged({pass, excused(not_run)}).verdict, Verdict::passed);
  EXPECT_EQ(judged({pass, share(not_run)}).verdict, Verdict::failed);
}

TEST(Verdict, ForbidsSkipsThatAreNeitherDisabledNorAllowed) {
  const Policy policy{.fail_on_skip = true, .allow_skip = {"*.t1"}};
  EXPECT_EQ(judged({pass, skip, excused(skipped)}, policy).verdict, Verdict::passed);
  const Report merged = judged(std::vector(100, skip), policy);
  EXPECT_EQ(merged.verdict, Verdict::failed);
  EXPECT_THAT(merged.problems, ElementsAre("--fail-on-skip forbids 99 skipped tests: "
                                           "S.t0, S.t2, S.t3, S.t4, S.t5 and 94 more"));
}

TEST(Verdict, HonoursThePolicyThatAReportStates) {
  const RankReport file{.policy = {.fail_on_flaky = true}, .cases = {{info("a", 1), share(flaky)}}};
  const Report merged = merge({file}, {});
  EXPECT_EQ(merged.verdict, Verdict::failed);
  EXPECT_THAT(merged.problems, ElementsAre("--fail-on-flaky forbids 1 flaky test: a"));
}

TEST(MergeProperty, DoesNotDependOnTheOrderOfReports) {
  for (int seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::vector<RankReport> files = random_run(random);
    const Report expected = merge(files, {});
    std::shuffle(files.begin(), files.end(), random);
    const Report merged = merge(files, {});
    ASSERT_TRUE(merged.cases == expected.cases) << "seed " << seed;
    ASSERT_EQ(merged.verdict, expected.verdict) << "seed " << seed;
    ASSERT_EQ(merged.problems, expected.problems) << "seed " << seed;
  }
}

TEST(MergeProperty, NeverPassesACaseThatARankDidNotPass) {
  int passes = 0;
  for (int seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::vector<RankReport> files = random_run(random);
    for (RankReport& file : files) file.policy = {};
    std::vector<RankReport> given = files;
    const bool loses_a_file = files.size() > 1 && seed % 5 == 0;
    if (loses_a_file) {
      given.pop_back();
      files.back().cases.clear();
    }
    const Report merged = merge(given, {});
    ASSERT_TRUE(!loses_a_file || merged.verdict == Verdict::failed) << "seed " << seed;

    const auto is_green = [](Outcome outcome) { return outcome == passed || outcome == flaky; };
    for (const CaseResult& entry : merged.cases) {
      if (!is_green(entry.outcome)) continue;
      ++passes;
      const CaseId& id = entry.info.id;
      const auto nth = std::count_if(merged.cases.data(), &entry,
                                     [&](const CaseResult& other) { return other.info.id == id; });
      for (int rank = 0; rank < id.world_size && rank < std::ssize(files); ++rank) {
        std::vector<RankCase> own = files[rank].cases;
        std::erase_if(own, [&](const RankCase& other) { return other.info.id != id; });
        ASSERT_TRUE(nth < std::ssize(own) && is_green(own[nth].result.outcome)) << "seed " << seed;
      }
    }
  }
  EXPECT_GT(passes, 300);
}

}  // namespace
}  // namespace muster::samples
