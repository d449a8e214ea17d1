#include "reporters/junit/writer.hpp"

#include <gmock/gmock.h>

#include "core/model/merge.hpp"
#include "reporters/data/json.hpp"
#include "reporters/junit/reader.hpp"
#include "reporters/text/printable.hpp"
#include "tests/unit/reporters/samples.hpp"

namespace muster::samples {
namespace {

using enum Outcome;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string junit_of(const Shares& shares, bool strict = false) {
  return merged_junit(report({result("S.t", shares)}), strict);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

Report one_failure() {
  CaseResult entry = result("S.t", {pass, share(failed, {{"a.cu", 48, "1 < 0"}})});
  entry.info = {{"bin", "S.t", 2}, "S", true, "a.cu", 40, "bin -n 2"};
  entry.ranks[0]->properties = {{"tile", "64"}, {"gpu", "0"}};
  entry.ranks[1]->properties = {{"tile", "64"}, {"gpu", "1"}};
  entry.duration = Seconds(0.61);
  return report({entry});
}

TEST(MergedJunit, FollowsGoogleTestsDialect) {
  EXPECT_EQ(merged_junit(one_failure(), false), R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="AllTests" tests="1" failures="1" errors="0" skipped="0" time="0.610">
  <testsuite name="S" tests="1" failures="1" errors="0" skipped="0" time="0.610">
    <properties>
      <property name="muster.binary" value="bin"/>
    </properties>
    <testcase name="t@2" file="a.cu" line="40" status="run" result="completed" time="0.610" classname="S">
      <failure message="rank 1 a.cu:48&#x0A;  1 &lt; 0&#x0A;rank 0 passed&#x0A;rerun bin -n 2" type="failed">rank 1 a.cu:48
  1 &lt; 0
rank 0 passed
rerun bin -n 2</failure>
      <properties>
        <property name="tile" value="64"/>
        <property name="gpu.rank0" value="0"/>
        <property name="gpu.rank1" value="1"/>
      </properties>
    </testcase>
  </testsuite>
</testsuites>
)");
}

TEST(MergedJunit, StrictMovesPropertiesToTheSuiteAndDropsOtherAttributes) {
  const std::string xml = merged_junit(one_failure(), true);
  EXPECT_THAT(xml,
              HasSubstr(R"(<testsuites name="AllTests" tests="1" failures="1" errors="0" time)"));
  EXPECT_THAT(xml, HasSubstr(R"(<testcase name="t@2" time="0.610" classname="S">)"));
  EXPECT_THAT(xml, HasSubstr(R"(<property name="t@2.tile" value="64"/>)"));
  EXPECT_THAT(xml, HasSubstr("</failure>\n    </testcase>"));
}

TEST(MergedJunit, KeepsThePropertiesOfOtherToolsSuites) {
  const auto file = [](const std::string& gpu) {
    return parse_junit(
        "<testsuite name='pytest'><properties><property name='cuda' value='13'/>"
        "<property name='gpu' value='" +
        gpu + "'/></properties><testcase classname='c' name='n'/></testsuite>");
  };
  const Report merged = merge({file("a"), file("b")}, {});
  for (const bool strict : {false, true}) {
    const RankReport read = parse_junit(merged_junit(merged, strict));
    EXPECT_EQ(read.suite_properties.at("pytest"),
              (Properties{{"cuda", "13"}, {"gpu.rank0", "a"}, {"gpu.rank1", "b"}}));
  }
  EXPECT_THAT(result_json(merged), HasSubstr(R"("gpu.rank1": "b")"));
}

Report report_of(const std::vector<CaseId>& ids, bool sized = false) {
  std::vector<CaseResult> cases;
  for (const CaseId& id : ids) {
    cases.push_back(result(id.name, {id.repeat == 1 ? share(failed) : pass}));
    cases.back().info = {id, "S", sized};
  }
  return report(cases);
}

std::vector<std::string> names_in(const std::string& xml) {
  const std::string tag = "<testcase name=\"";
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = xml.find(tag, at)) != std::string::npos;) {
    at += tag.size();
    names.push_back(xml.substr(at, xml.find('"', at) - at));
  }
  return names;
}

TEST(MergedJunit, NamesEachRepeatAndReadsItBackAsThatRepeat) {
  const std::vector<CaseId> ids = {{"a", "S.t", 1, 0}, {"a", "S.t", 1, 1}, {"a", "S.t", 1, 2}};
  EXPECT_THAT(names_in(merged_junit(report_of(ids, true), false)),
              ElementsAre("t@1", "t@1 (repeat 1)", "t@1 (repeat 2)"));
  for (const bool strict : {false, true}) {
    const std::string xml = merged_junit(report_of(ids), strict);
    EXPECT_THAT(names_in(xml), ElementsAre("t", "t (repeat 1)", "t (repeat 2)"));
    const Report again = merge({parse_junit(xml)}, {});
    ASSERT_EQ(again.cases.size(), ids.size());
    for (std::size_t at = 0; at < ids.size(); ++at) {
      EXPECT_EQ(again.cases[at].info.id, ids[at]);
      EXPECT_EQ(again.cases[at].outcome, at == 1 ? failed : passed);
    }
    EXPECT_EQ(names_in(merged_junit(again, strict)), names_in(xml));
  }
}

TEST(MergedJunit, ReadsRepeatsThatOnlyTheirSuiteStates) {
  const RankReport read = parse_junit(
      "<testsuite name='S'><properties><property name='muster.repeat' value='1'/></properties>"
      "<testcase classname='S' name='t'/></testsuite>");
  EXPECT_EQ(read.cases.at(0).info.id, (CaseId{"", "S.t", 0, 1}));
}

TEST(MergedJunit, TellsOtherNamesakesApart) {
  const CaseId first{"a", "S.t", 1};
  const CaseId other{"b", "S.t", 1};
  const std::string xml =
      merged_junit(report_of({first, {"a", "S.t (2)", 1}, first, first, other, other}), false);
  EXPECT_THAT(names_in(xml), ElementsAre("t", "t (2)", "t (2) (2)", "t (3)", "t (b)", "t (b) (2)"));
  EXPECT_EQ(names_in(merged_junit(merge({parse_junit(xml)}, {}), false)), names_in(xml));
}

TEST(MergedJunit, GivesEachOutcomeItsElement) {
  for (const Outcome outcome : {crashed, timed_out, diverged, not_run}) {
    EXPECT_THAT(junit_of({share(outcome)}), HasSubstr("</error>"));
    EXPECT_THAT(junit_of({share(outcome)}), HasSubstr(R"(failures="0" errors="1" skipped="0")"));
  }
  EXPECT_THAT(junit_of({pass}), HasSubstr(R"(classname="S"/>)"));
  EXPECT_THAT(junit_of({because(skipped, "why")}), HasSubstr(R"(<skipped message="why")"));
  EXPECT_THAT(junit_of({excused(not_run)}),
              HasSubstr(R"(type="not_run">rank 0 did not run it</skipped>)"));
  EXPECT_THAT(junit_of({excused(skipped)}), HasSubstr(R"(status="notrun" result="suppressed")"));
}

TEST(MergedJunit, KeepsTheFailedTries) {
  RankResult retried{.outcome = flaky, .earlier = {share(failed), share(crashed)}};
  std::string xml = junit_of({retried});
  EXPECT_THAT(xml, HasSubstr(R"(failures="0" errors="0")"));
  EXPECT_THAT(xml, HasSubstr(R"(<flakyFailure message="rank 0 failed" type="failed">)"));
  EXPECT_THAT(xml, HasSubstr(R"(<flakyError message="rank 0 crashed" type="crashed">)"));
  retried.outcome = failed;
  xml = junit_of({retried});
  EXPECT_THAT(xml, HasSubstr("<rerunFailure"));
  EXPECT_THAT(xml, Not(HasSubstr("<flaky")));
}

TEST(MergedJunit, StaysSmallAndCleanWhateverRanksSay) {
  Shares shares;
  for (int rank = 0; rank < 16; ++rank) {
    const std::string text = std::to_string(rank) + hostile_text() + std::string(20000, '<');
    shares.emplace_back(share(failed, std::vector<Note>(20, {hostile_text(), 1, text})));
  }
  const std::string xml = merged_junit(report({result(hostile_text(), shares)}), false);
  EXPECT_LT(xml.size(), 300000U);
  EXPECT_TRUE(printable(xml, xml.size()) == xml);
  EXPECT_THAT(xml, Not(HasSubstr("]]>")));
  EXPECT_EQ(parse_junit(xml).cases.at(0).info.id.name, printable_line(hostile_text()));
}

TEST(RankJunit, ARankWithoutCasesStatesItsRankAndPolicy) {
  const RankReport written{
      .rank = 2, .rank_count = 3, .policy = {true, {"A.*", "B.*"}, true, true}};
  const RankReport read = parse_junit(rank_junit(written, true));
  EXPECT_EQ(read.rank, 2);
  EXPECT_EQ(read.rank_count, 3);
  EXPECT_TRUE(read.policy == written.policy);
  EXPECT_TRUE(read.cases.empty());
}

TEST(RankJunit, TellsASizeFromANameThatEndsInOne) {
  RankReport written{.cases = {{info("S.t@4", 4), pass}, {info("S.t", 4), held_up(crashed)}}};
  written.cases[1].info.sized = true;
  const std::string xml = rank_junit(written, true);
  EXPECT_THAT(xml, HasSubstr(R"(type="crashed, held up")"));
  EXPECT_TRUE(parse_junit(xml).cases == written.cases);
}

TEST(RankJunit, AnUnreadableReportStaysSo) {
  const std::string xml = rank_junit({.rank = 1, .unreadable = "it is empty"}, true);
  EXPECT_THAT(xml, HasSubstr("<error "));
  EXPECT_EQ(parse_junit(xml).unreadable, "it is empty");
  EXPECT_EQ(parse_junit(xml).rank, 1);
}

TEST(RankJunit, IsRefusedInANewerFormatOrWithDamagedProperties) {
  const std::string xml =
      rank_junit({.rank = 7, .cases = {{info("S.t", 8), share(failed)}}}, false);
  const auto refusal = [&](const std::string& from, const std::string& to) {
    return parse_junit(replaced(xml, from, to)).unreadable;
  };
  EXPECT_THAT(refusal(R"(format" value="1")", R"(format" value="2")"), HasSubstr("format 2"));
  EXPECT_THAT(refusal(R"(value="7")", R"(value="2000000000")"), HasSubstr("muster.rank"));
  EXPECT_THAT(refusal("case.0", "case.1"), HasSubstr("belongs to no test case"));
}

TEST(RankJunit, NoTypeOrPropertyTurnsAFailureIntoAPass) {
  std::string xml = rank_junit({.cases = {{info("S.t", 1), share(failed)}}}, false);
  xml = replaced(xml, R"(type="failed")", R"(type="passed")");
  xml = replaced(xml, R"(value="failed")", R"(value="passed")");
  EXPECT_EQ(parse_junit(xml).cases.at(0).result.outcome, failed);
  xml = replaced(xml, R"(type="passed")", R"(type="not_run, excused")");
  EXPECT_EQ(merge({parse_junit(xml)}, {}).verdict, Verdict::failed);
}

TEST(RankJunitProperty, MergingARunsFilesGivesTheRunsResult) {
  for (int seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const std::vector<RankReport> ranks = random_run(random);
    std::vector<RankReport> files;
    files.reserve(ranks.size());
    for (const RankReport& rank : ranks)
      files.push_back(parse_junit(rank_junit(rank, seed % 2 == 1)));
    const Report direct = merge(ranks, {});
    const Report merged = merge(files, {});
    ASSERT_EQ(result_json(merged), result_json(direct)) << "seed " << seed;
    ASSERT_EQ(merged_junit(merged, false), merged_junit(direct, false)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace muster::samples
