#include "harness/gate/comparison.hpp"

#include <gmock/gmock.h>

namespace muster::comparison_test {
namespace {

using namespace testing;
using Kind = Finding::Kind;

Timings times(std::vector<double> medians) { return {{"time", {std::move(medians)}}}; }

std::vector<Kind> kinds(const Baseline& base, const Baseline& now, bool now_is_a_run = false) {
  std::vector<Kind> all;
  for (const Finding& finding : compare_baselines(base, now, now_is_a_run, 5))
    all.push_back(finding.kind);
  return all;
}

const BaselineKey gemm{"Gemm.Speed", 2, "H100", false, "kernels"};
const BaselineKey gemm_at_4{"Gemm.Speed", 4, "H100", false, "kernels"};
const BaselineKey scan{"Scan.Speed", 2, "H100", false, "kernels"};
const Timings steady = times({1, 1, 1});
const Baseline only_gemm = {{gemm, steady}};

TEST(Comparison, JudgesByTheToleranceOrAMeasurementsOwn) {
  EXPECT_THAT(kinds(only_gemm, {{gemm, times({1.04, 1.04})}}), ElementsAre(Kind::same));
  EXPECT_THAT(kinds(only_gemm, {{gemm, times({0.9, 0.9})}}), ElementsAre(Kind::faster));
  Baseline now = {{gemm, times({1.1, 1.1})}};
  EXPECT_THAT(kinds(only_gemm, now), ElementsAre(Kind::slower));
  now[gemm]["time"].tolerance = 15;
  EXPECT_THAT(kinds(only_gemm, now), ElementsAre(Kind::same));
}

TEST(Comparison, AnEntryThatWasNotMeasuredAgainIsTheSameHoweverWild) {
  const Baseline wild = {{gemm, times({1, 3})}};
  EXPECT_THAT(kinds(wild, wild), ElementsAre(Kind::same));
  EXPECT_THAT(kinds(only_gemm, wild), ElementsAre(Kind::slower));
}

TEST(Comparison, OneProcessOnEitherSideProvesOnlyALargeLoss) {
  EXPECT_THAT(kinds(only_gemm, {{gemm, times({1.1})}}), ElementsAre(Kind::unsure));
  EXPECT_THAT(kinds({{gemm, times({1})}}, {{gemm, times({1.1, 1.1})}}), ElementsAre(Kind::unsure));
  EXPECT_THAT(kinds(only_gemm, {{gemm, times({1.3})}}), ElementsAre(Kind::slower));
  EXPECT_FALSE(Finding{Kind::unsure}.fails());
}

TEST(Comparison, WhatNewLacksIsMissingAndWhatItAddsPasses) {
  const Baseline both = {{gemm, steady}, {scan, steady}};
  for (const bool is_a_run : {false, true}) {
    EXPECT_THAT(kinds(both, only_gemm, is_a_run), ElementsAre(Kind::same, Kind::missing));
    EXPECT_THAT(kinds(only_gemm, {{gemm, {}}}, is_a_run), ElementsAre(Kind::missing));
    EXPECT_THAT(kinds(only_gemm, both, is_a_run), ElementsAre(Kind::same, Kind::added));
  }
  EXPECT_TRUE(Finding{Kind::missing}.fails());
  EXPECT_FALSE(Finding{Kind::added}.fails());
}

TEST(Comparison, ARunNeedsOneOfTheWorldSizesAndAFileAll) {
  const Baseline sizes = {{gemm, steady}, {gemm_at_4, steady}};
  EXPECT_THAT(kinds(sizes, only_gemm, true), ElementsAre(Kind::same));
  EXPECT_THAT(kinds(sizes, only_gemm, false), ElementsAre(Kind::same, Kind::missing));
  EXPECT_THAT(kinds({{gemm_at_4, steady}}, only_gemm, true),
              ElementsAre(Kind::added, Kind::missing));
}

TEST(Comparison, AnotherGpusEntryIsMissedOnlyIfItsTestWasComparedWithNothing) {
  const BaselineKey on_a100{"Gemm.Speed", 2, "A100", false, "kernels"};
  EXPECT_THAT(kinds({{gemm, steady}, {on_a100, steady}}, only_gemm), ElementsAre(Kind::same));
  EXPECT_THAT(kinds({{scan, steady}, {on_a100, steady}}, {{scan, steady}}),
              ElementsAre(Kind::same));
  EXPECT_THAT(kinds({{on_a100, steady}}, only_gemm), ElementsAre(Kind::added, Kind::missing));
}

TEST(Comparison, BinariesAreKeptApartAndFormatOneFitsAny) {
  BaselineKey other = gemm;
  other.binary = "others";
  EXPECT_THAT(kinds({{other, steady}}, only_gemm), ElementsAre(Kind::added, Kind::missing));
  other.binary = "";
  EXPECT_THAT(kinds({{other, times({0.5, 0.5})}}, only_gemm), ElementsAre(Kind::slower));
}

}  // namespace
}  // namespace muster::comparison_test
