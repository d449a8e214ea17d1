#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "core/stats/clock_offset.hpp"
#include "core/stats/regression.hpp"
#include "core/stats/summary.hpp"
#include "core/text/phrases.hpp"

namespace muster::stats {
namespace {

using Kind = Standing::Kind;

std::vector<double> noisy(std::mt19937& random, int count, double median, double sigma) {
  std::lognormal_distribution<double> noise(0, sigma);
  std::vector<double> values(count);
  for (double& value : values) value = median * noise(random);
  return values;
}

TEST(Summary, GivesOrderStatistics) {
  std::vector<double> values(101);
  std::iota(values.rbegin(), values.rend(), 50);
  const Summary summary = summarise(values);
  EXPECT_EQ(summary.median, 100);
  EXPECT_EQ(summary.p95, 145);
  EXPECT_EQ(summary.spread, 0.5);
  // The 41st and 61st of 101, as the binomial tables have it.
  EXPECT_EQ(summary.low, 90);
  EXPECT_EQ(summary.high, 110);
}

TEST(Summary, ItsIntervalHoldsTheTrueMedian19TimesIn20) {
  std::mt19937 random(1);
  for (const int count : {6, 7, 9, 15, 40, 300}) {
    int held = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const Summary summary = summarise(noisy(random, count, 1, 0.5));
      held += summary.low <= 1 && summary.high >= 1 ? 1 : 0;
    }
    EXPECT_GE(held, 935) << count;
  }
}

TEST(Pairs, CancelADriftThatFallsOnBoth) {
  const Pairing pairing = pair_up({2, 4, 8, 16, 32, 64}, {1, 2, 4, 8, 16, 32});
  EXPECT_EQ(pairing.speedup, 2);
  EXPECT_EQ(pairing.low, 2);
}

TEST(Pairs, GiveNoRatioUnderHeavyNoise) {
  std::mt19937 random(2);
  const Pairing pairing = pair_up(noisy(random, 20, 1, 1), noisy(random, 20, 1, 1));
  EXPECT_EQ(pairing.speedup, std::nullopt);
  EXPECT_LT(pairing.low, pairing.high);
}

TEST(Straggler, IsLastAgainAndAgainAndByAMargin) {
  EXPECT_EQ(straggler({{1, 1, 1, 1, 9}, {2, 2, 2, 2, 2}, {1, 1, 1, 1, 1}}), 1);
  EXPECT_EQ(straggler({{1, 2, 1, 2}, {2, 1, 2, 1}}), std::nullopt);
  EXPECT_EQ(straggler({{1, 1, 1}, {1.01, 1.01, 1.01}}), std::nullopt);
  EXPECT_EQ(straggler({{1, 1, 1}}), std::nullopt);
}

/// Of 1,000 baselines of 7 processes, each against 5 more that are slower by `loss`.
int alarms(double sigma, double loss, double tolerance) {
  std::mt19937 random(3);
  int count = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const std::vector<double> baseline = noisy(random, 7, 1, sigma);
    count +=
        stand(baseline, noisy(random, 5, 1 + loss, sigma), tolerance).kind == Kind::slower ? 1 : 0;
  }
  return count;
}

TEST(Regression, KnowsEachMeasurementsOwnNoise) {
  EXPECT_EQ(alarms(0.0005, 0, 0.01), 0);
  EXPECT_EQ(alarms(0.0005, 0.02, 0.01), 1000);
  EXPECT_LE(alarms(0.02, 0, 0.05), 2);
  EXPECT_GE(alarms(0.02, 0.1, 0.05), 950);
  EXPECT_LE(alarms(0.1, 0, 0.05), 20);
}

TEST(Regression, ASlowModeThatTheBaselineSawIsNoLoss) {
  const std::vector<double> baseline = {1, 1, 1, 1, 1, 1, 1.08};
  EXPECT_EQ(stand(baseline, {1.08, 1.08, 1.081, 1.08, 1.08}, 0.05).kind, Kind::unchanged);
}

TEST(Regression, WildProcessesOfTheBaselineDoNotWidenTheAllowance) {
  const std::vector<std::vector<double>> baselines = {{1, 1.01, 0.99, 1, 1, 1.01, 3},
                                                      {1, 1.01, 0.99, 1, 1, 2, 40},
                                                      {1, 1.01, 0.99, 1, 1, 1.01, 1.2},
                                                      {1, 1.01, 0.99, 1, 1, 1.01, 0.3},
                                                      {1, 3}};
  for (const std::vector<double>& baseline : baselines) {
    const Standing standing = stand(baseline, {1.1, 1.1, 1.1, 1.1, 1.1}, 0.05);
    EXPECT_EQ(standing.kind, Kind::slower) << baseline.back();
    EXPECT_DOUBLE_EQ(standing.baseline, 1) << baseline.back();
    EXPECT_DOUBLE_EQ(standing.allowed, 0.05) << baseline.back();
  }
}

TEST(Regression, ASlowModeOfSeveralProcessesIsNotWild) {
  EXPECT_EQ(stand({1, 1, 1, 1, 1, 1.2, 1.2}, {1.2, 1.2, 1.2}, 0.05).kind, Kind::unchanged);
}

TEST(Regression, ErraticCodeDoesNotExcuseItself) {
  EXPECT_EQ(stand({1, 1.001, 1}, {1.2, 9, 1.3, 20, 1.2}, 0.05).kind, Kind::slower);
  EXPECT_EQ(stand({1, 1.001, 1}, {0.5}, 0.05).kind, Kind::faster);
}

TEST(Times, HaveFourDigitsAndAUnit) {
  EXPECT_EQ(time_text(128.64e-6), "128.6 µs");
  EXPECT_EQ(time_text(0.00099999), "1.000 ms");
  EXPECT_EQ(time_text(12), "12.00 s");
}

TEST(ClockOffset, IsZeroForOneClockAndNarrowsForTwo) {
  ClockOffset same;
  same.add({1.0, 1.5}, {1.2, 1.9});
  EXPECT_EQ(same.seconds(), 0);
  ClockOffset behind;  // by 100 s, and first late, then early
  behind.add({1.9, 2.01}, {101.0, 102.01});
  behind.add({3.0, 4.01}, {103.99, 104.01});
  behind.add({5.99, 6.01}, {105.0, 106.01});
  EXPECT_NEAR(behind.seconds(), 100, 1e-9);
}

}  // namespace
}  // namespace muster::stats
