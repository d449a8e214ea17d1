// The statistics of --against, and how often its gate is wrong under simulated noise.

#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <random>

#include "harness/gate/paired_gate.hpp"

namespace muster {
namespace {

TEST(PairedStatistics, StudentsBoundIsThatOfTheTables) {
  EXPECT_NEAR(stats::student_bound(0.05, 1), 12.706, 1e-3);
  EXPECT_NEAR(stats::student_bound(0.05, 2), 4.303, 1e-3);
  EXPECT_NEAR(stats::student_bound(0.01, 5), 4.032, 1e-3);
  EXPECT_NEAR(stats::student_bound(0.001, 30), 3.646, 1e-3);
}

TEST(PairedStatistics, NeitherADisturbedTurnNorGoingFirstMovesAPair) {
  EXPECT_NEAR(stats::compare_turns({{1}, {1}, {1}, {1}}, {{2}, {2}, {90}, {2}}).median.change,
              std::log(2), 1e-12);
  EXPECT_NEAR(stats::compare_turns({{1}, {2}, {1}, {2}}, {{2}, {1}, {2}, {1}}).median.change, 0,
              1e-12);
}

/// Of 500 verdicts, how many are slower. One sample in 200 of each build is disturbed, by up to 20
/// times its time, and one in `period` of the new build's takes `cost` more.
int slower_by_the_mean(int period, double cost) {
  std::mt19937_64 random(3);
  const auto turns_with = [&](double more) {
    stats::Turns turns(200, std::vector<double>(4, 1));
    for (std::vector<double>& turn : turns) {
      for (double& sample : turn) {
        if (random() % 200 == 0) sample += std::uniform_real_distribution(0.0, 20.0)(random);
        if (random() % period == 0) sample += more;
      }
    }
    return turns;
  };
  int slower = 0;
  for (int run = 0; run < 500; ++run) {
    std::vector<stats::PairResults> pairs;
    Standing standing{.uncertain = true};
    while (standing.uncertain && pairs.size() < 6) {
      const stats::Turns old_turns = turns_with(0);
      pairs.push_back(stats::compare_turns(old_turns, turns_with(cost)));
      if (pairs.size() >= stats::fewest_pairs)
        standing = stats::stand_by_median_and_mean(pairs, 0.02);
    }
    slower += standing.kind == Standing::Kind::slower ? 1 : 0;
  }
  return slower;
}

TEST(PairedStatistics, TheMeanSeesACostOnAFewCallsAndIsNotFooledByDisturbances) {
  EXPECT_EQ(slower_by_the_mean(4, 5), 500);
  EXPECT_EQ(slower_by_the_mean(20, 10), 500);
  EXPECT_EQ(slower_by_the_mean(20, 0), 0);
}

TEST(PairedStatistics, AnUncertainMeanDecidesOnlyIfEveryPairAgrees) {
  const auto stand = [](double third) {
    const stats::PairResult same{0, 0, 1};
    return stats::stand_by_median_and_mean(
        {{same, {0.4, 0.2, 1}}, {same, {0.4, 0.2, 1}}, {same, {third, 0.2, 1}}}, 0.02);
  };
  EXPECT_EQ(stand(0.4).kind, Standing::Kind::slower);
  EXPECT_TRUE(stand(0.4).uncertain);
  EXPECT_EQ(stand(0).kind, Standing::Kind::unchanged);
  EXPECT_TRUE(stand(0).uncertain);
  EXPECT_NEAR(stand(0).doubtful_mean.value(), std::expm1(0.4), 1e-9);
}

TEST(PairedStatistics, ADisturbedProcessMakesItUncertainButNotSlower) {
  const Standing standing = stats::stand_in_pairs({{0, 0, 1}, {0.7, 0, 1}, {0, 0, 1}}, 0.02);
  EXPECT_EQ(standing.kind, Standing::Kind::unchanged);
  EXPECT_TRUE(standing.uncertain);
}

TEST(PairedStatistics, PairsThatAgreeByLuckAreNoSurerThanTheirTurns) {
  EXPECT_FALSE(
      stats::stand_in_pairs(std::vector<stats::PairResult>(3, {0.05, 0.001, 1}), 0.02).uncertain);
  EXPECT_TRUE(
      stats::stand_in_pairs(std::vector<stats::PairResult>(3, {0.05, 0.02, 1}), 0.02).uncertain);
}

TEST(PairedStatistics, AllLooksTogetherMissTheTruthInUnderFivePercent) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise(0, 0.02);
  int missed = 0;
  for (int run = 0; run < 500; ++run) {
    std::vector<stats::PairResult> pairs;
    bool misses = false;
    while (pairs.size() < 20 && !misses) {
      pairs.push_back({noise(random), 0, 1});
      if (pairs.size() < stats::fewest_pairs) continue;
      const Standing standing = stats::stand_in_pairs(pairs, 0);
      misses = standing.low.value() > 0 || standing.high.value() < 0;
    }
    missed += misses ? 1 : 0;
  }
  EXPECT_LE(missed, 25);
  EXPECT_GE(missed, 5) << "the interval is wider than it need be";
}

struct Rates {
  int red = 0;  ///< of 1000 runs
  int uncertain = 0;
  int most_pairs = 0;
};

/// `range` is the slowest of ten processes over the fastest, which is about three deviations.
Rates simulate(double range, double slowdown, double tolerance, Seconds pair_time = Seconds(1.6)) {
  std::mt19937_64 random(7);
  std::normal_distribution<double> noise(0, std::log(range) / 3.08);
  const GateSettings settings{.tolerance = tolerance};
  PairedGate gate(settings);
  const std::vector<MeasurementRecord> records = {{.name = "x", .median = 1}};
  PairEvidence evidence{
      .old = PairEvidence::Old::ran,
      .result = {.outcome = Outcome::passed, .ranks = {RankResult{.measurements = records}}},
      .pair_compared_any = true,
      .cost = pair_time};
  Rates rates;
  for (int run = 0; run < 1000; ++run) {
    std::optional<SpeedFindings> findings;
    for (int pairs = 1; !findings; ++pairs) {
      const double ours = noise(random);
      const stats::PairResult pair{std::log1p(slowdown / 100) + ours - noise(random),
                                   tolerance / 2000, 1};
      evidence.compared["x"] = {pair, pair};
      findings = gate.check(0, {}, Outcome::passed, records, evidence);
      rates.most_pairs = std::max(rates.most_pairs, pairs);
    }
    rates.red += findings->faults.empty() ? 0 : 1;
    rates.uncertain += findings->measurements.at(0).standing.value().uncertain ? 1 : 0;
  }
  std::cout << "range " << range << ", " << slowdown << "% slower, tolerance " << tolerance << ": "
            << rates.red << " red and " << rates.uncertain << " uncertain of 1000\n";
  return rates;
}

// The ranges are those of processes that took turns on an H200.
constexpr double gemm = 1.002;
constexpr double large_copy = 1.007;
constexpr double small_copy = 1.07;

TEST(SimulatedGate, SeesThreePercentInALargeKernelAndRaisesNoFalseAlarm) {
  for (const double range : {gemm, large_copy}) {
    EXPECT_EQ(simulate(range, 0, 2).red, 0);
    EXPECT_GE(simulate(range, 3, 2).red, 990);
  }
  EXPECT_EQ(simulate(gemm, 0, 1).red, 0);
  EXPECT_GE(simulate(gemm, 1.5, 1).red, 990);
}

TEST(SimulatedGate, SeesTenPercentInASmallKernelAndMarksItsFalseAlarms) {
  EXPECT_GE(simulate(small_copy, 10, 2).red, 990);
  const Rates unchanged = simulate(small_copy, 0, 2);
  EXPECT_LE(unchanged.red, 120);
  EXPECT_GE(unchanged.uncertain, 900);
  EXPECT_LE(simulate(small_copy, 0, 5).red, 5);
}

TEST(SimulatedGate, KeepsToItsBudgetOnceItHasThreePairs) {
  EXPECT_EQ(simulate(small_copy, 2, 2, Seconds(1.7)).most_pairs, 4);
  EXPECT_EQ(simulate(small_copy, 2, 2, Seconds(60)).most_pairs, 3);
  EXPECT_EQ(simulate(gemm, 50, 2, Seconds(0.1)).most_pairs, 3);
}

TEST(PairedGate, ASlowdownStandsWhateverHappensInThePairThatTracesIt) {
  const GateSettings settings{.can_trace = true};
  PairedGate gate(settings);
  const std::vector<MeasurementRecord> records = {{.name = "x", .mode = "cold", .median = 1}};
  const PairEvidence evidence{
      .old = PairEvidence::Old::ran,
      .result = {.outcome = Outcome::passed, .ranks = {RankResult{.measurements = records}}},
      .compared = {{"x", {{0.5, 0, 1}, {0.5, 0, 1}}}},
      .pair_compared_any = true};
  for (const bool crashes : {false, true}) {
    for (int pair = 0; pair < 3; ++pair) {
      EXPECT_FALSE(gate.is_traced(0, "x"));
      EXPECT_FALSE(gate.check(0, {}, Outcome::passed, records, evidence));
    }
    EXPECT_TRUE(gate.is_traced(0, "x"));
    const auto findings =
        crashes ? gate.abandon(0, {}) : gate.check(0, {}, Outcome::skipped, {}, {});
    EXPECT_EQ(findings.value().faults.size(), 1U);
  }
}

TEST(PairedGate, BuildsThatTakeNoTurnsFail) {
  const GateSettings settings;
  PairedGate gate(settings);
  const std::vector<MeasurementRecord> records = {{.name = "x", .median = 1}};
  const PairEvidence evidence{
      .old = PairEvidence::Old::ran,
      .result = {.outcome = Outcome::passed, .ranks = {RankResult{.measurements = records}}}};
  EXPECT_FALSE(gate.check(0, {}, Outcome::passed, records, evidence));
  EXPECT_FALSE(gate.check(0, {}, Outcome::passed, records, evidence));
  EXPECT_EQ(gate.check(0, {}, Outcome::passed, records, evidence).value().faults.size(), 1U);
}

}  // namespace
}  // namespace muster
