#include "core/stats/device_limits.hpp"

#include <gmock/gmock.h>

namespace muster::stats {
namespace {

using testing::HasSubstr;

constexpr double mib = 1 << 20;
constexpr DeviceLimits h200{4.8e12, 120 * mib, 67e12, 1.07e15};

TEST(DeviceLimits, WhatAnH200HasDoneIsReachable) {
  EXPECT_EQ(unreachable_rate(h200, 512 * mib, 0, 128.6e-6), "");
  EXPECT_EQ(unreachable_rate(h200, 0, 2.0 * 8192 * 8192 * 4096, 782e-6), "");
}

TEST(DeviceLimits, DataThatFitsTheCachesMayBeatTheMemoryBus) {
  EXPECT_EQ(unreachable_rate(h200, 40 * mib, 0, 4e-6), "");
  EXPECT_THAT(unreachable_rate(h200, 110 * mib, 0, 1.3e-6), HasSubstr("for its `bytes`"));
}

TEST(DeviceLimits, HalfOfTheStatedWorkIsNoticed) {
  EXPECT_THAT(unreachable_rate(h200, 1024 * mib, 0, 128.6e-6),
              HasSubstr("it took 128.6 µs, but the GPU needs at least 197.5 µs for its `bytes`"));
  EXPECT_THAT(unreachable_rate(h200, 0, 4.0 * 8192 * 8192 * 4096, 782e-6),
              HasSubstr("at least 1.028 ms for its `flops`"));
}

TEST(DeviceLimits, AnUnknownRateLimitsNothing) {
  EXPECT_EQ(unreachable_rate({}, 1e15, 1e20, 1e-6), "");
}

}  // namespace
}  // namespace muster::stats
