#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <muster/cuda.hpp>
#include <set>
#include <stdexcept>
#include <vector>

namespace muster {
namespace {

using testing::ElementsAre;

template <class T, class As = T>
std::set<As> values_drawn(const Distribution& distribution) {
  std::set<As> values;
  for (const T value : random_vector<T>(20'000, distribution)) values.insert(As(value));
  return values;
}

/// The mean of the values' powers.
double moment(const std::vector<double>& values, int power) {
  double sum = 0;
  for (const double value : values) sum += std::pow(value, power);
  return sum / static_cast<double>(values.size());
}

MUSTER_NEEDS(Random).max_ranks(1);

TEST(Random, DrawsDifferButEachRepeatsItself) {
  const RandomDraw<double> first(8);
  EXPECT_EQ(first.on_host(0), first.on_host(0));
  EXPECT_NE(first.on_host(0), random_vector<double>(8));
}

// Each bound is seven standard errors or more, so no seed should ever fail these.
TEST(Random, HasTheMomentsOfItsDistribution) {
  const auto flat = random_vector<double>(200'000);
  EXPECT_NEAR(moment(flat, 1), 0, 0.01);
  EXPECT_NEAR(moment(flat, 2), 1.0 / 3, 0.005);

  auto bell = random_vector<double>(200'000, normal(10, 2));
  for (double& value : bell) value = (value - 10) / 2;
  EXPECT_NEAR(moment(bell, 1), 0, 0.016);
  EXPECT_NEAR(moment(bell, 2), 1, 0.023);
  EXPECT_NEAR(moment(bell, 4), 3, 0.16);
}

TEST(Random, IntegersCoverTheirRangeAndNoMore) {
  EXPECT_THAT(values_drawn<int>(uniform(-1, 2)), ElementsAre(-1, 0, 1, 2));
  EXPECT_THAT(values_drawn<std::int64_t>(uniform(INT64_MAX - 1, INT64_MAX)),
              ElementsAre(INT64_MAX - 1, INT64_MAX));
  EXPECT_EQ(values_drawn<std::int8_t>({}).size(), 256U);
  EXPECT_GT(*values_drawn<std::uint64_t>({}).rbegin(), UINT64_MAX / 4 * 3);
}

TEST(Random, RoundingDoesNotLeaveTheRange) {
  EXPECT_THAT((values_drawn<__nv_fp8_e5m2, float>(uniform(1.05, 1.95))),
              ElementsAre(1.25, 1.5, 1.75));
  EXPECT_THAT((values_drawn<__nv_fp8_e5m2, float>(uniform(-1.95, -1.05))),
              ElementsAre(-1.75, -1.5, -1.25));
}

TEST(Random, WideDistributionsStayFinite) {
  const auto finite = [](auto value) { return std::isfinite(static_cast<double>(value)); };
  const auto all_finite = [&](const auto& v) { return std::all_of(v.begin(), v.end(), finite); };
  EXPECT_TRUE(all_finite(random_vector<__nv_fp8_e4m3>(1000, normal(0, 1e3))));
  EXPECT_TRUE(all_finite(random_vector<__half>(1000, normal(0, 1e5))));
  EXPECT_TRUE(all_finite(random_vector<double>(1000, normal(0, 1e308))));
  EXPECT_TRUE(all_finite(random_vector<double>(1000, uniform(-1.7e308, 1.7e308))));
}

TEST(Random, RefusesWhatTheTypeCannotHold) {
  EXPECT_THROW(random_vector<float>(1, uniform(2, 1)), std::invalid_argument);
  EXPECT_THROW(random_vector<float>(1, uniform(0, NAN)), std::invalid_argument);
  EXPECT_THROW(random_vector<float>(1, normal(0, -1)), std::invalid_argument);
  EXPECT_THROW(random_vector<__half>(1, uniform(0, 1e5)), std::invalid_argument);
  EXPECT_THROW(random_vector<unsigned>(1, uniform(-1, 1)), std::invalid_argument);
  EXPECT_THROW(random_vector<int>(1, uniform(0.2, 0.8)), std::invalid_argument);
  EXPECT_THROW(random_vector<int>(1, normal()), std::invalid_argument);
  EXPECT_THROW(RandomDraw<int>(1).on_host(world().size()), std::out_of_range);
}

MUSTER_NEEDS(RandomRanks).min_ranks(2);

TEST(RandomRanks, DifferAndCanDrawEachOthersValues) {
  const RandomDraw<std::uint64_t> draw(4);
  const auto gathered = world().all_gather(draw.on_host(world().rank()));

  EXPECT_EQ(std::set(gathered.begin(), gathered.end()).size(), gathered.size());
  for (int rank = 0; rank < world().size(); ++rank) EXPECT_EQ(gathered[rank], draw.on_host(rank));
}

template <class T>
void expect_twins(const Distribution& distribution) {
  const RandomDraw<T> draw(600'001, distribution);
  EXPECT_THAT(draw.on_device(0), IsExactly(draw.on_host(0)));
}

MUSTER_NEEDS(RandomOnDevice).gpu().max_ranks(1);

TEST(RandomOnDevice, EqualsTheHostsValues) {
  for (const Distribution& distribution : {uniform(-0.3, 7), normal(0.1, 3)}) {
    expect_twins<double>(distribution);
    expect_twins<float>(distribution);
    expect_twins<__nv_bfloat16>(distribution);
    expect_twins<__half>(distribution);
    expect_twins<__nv_fp8_e4m3>(distribution);
    expect_twins<__nv_fp8_e5m2>(distribution);
  }
  expect_twins<std::int64_t>({});
  expect_twins<std::int16_t>(uniform(-5, 1000));
}

TEST(RandomOnDevice, EachBufferIsANewDraw) {
  EXPECT_THAT(random_buffer<float>(8), testing::Not(IsExactly(random_buffer<float>(8))));
}

}  // namespace
}  // namespace muster
