// Each case runs on host vectors, which needs no GPU, and again with the actual values in a Buffer.

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <gtest/gtest-spi.h>

#include <cmath>
#include <cstdint>
#include <muster/cuda.hpp>
#include <string>
#include <vector>

namespace muster {
namespace {

using std::vector;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Floats = vector<float>;

class Matchers : public testing::TestWithParam<bool> {
 protected:
  /// "ok", or why not.
  template <class T>
  std::string verdict(const vector<T>& actual, const detail::ArrayMatcher& matcher) {
    testing::StringMatchResultListener why;
    const bool matched = GetParam() ? ExplainMatchResult(matcher, Buffer<T>(actual), &why)
                                    : ExplainMatchResult(matcher, actual, &why);
    return matched ? "ok" : why.str();
  }

  void expect_not(const Floats& actual, const detail::ArrayMatcher& matcher) {
    if (GetParam()) {
      EXPECT_THAT(Buffer(actual), Not(matcher));
    } else {
      EXPECT_THAT(actual, Not(matcher));
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Matchers, testing::Bool(),
                         [](const auto& info) { return info.param ? "device" : "host"; });
MUSTER_NEEDS(Matchers).max_ranks(1);
MUSTER_NEEDS_MATCHING("Matchers.*/device").gpu();

TEST_P(Matchers, CountTheDifferingAndListTheWorst) {
  const Floats expected(1 << 20, 6);
  Floats actual = expected;
  EXPECT_EQ(verdict(actual, IsClose(expected).relative(0.005)), "ok");
  actual[77] = 5.5;
  actual[5] = actual.back() = 6.25;
  actual[9] = 6.02;

  EXPECT_EQ(verdict(actual, IsClose(expected).relative(0.005)),
            "3 of 1048576 elements differ; worst at [77]: got 5.5, expected 6 (allowed ±0.03)\n"
            "    then at [5]: got 6.25, expected 6 (allowed ±0.03)\n"
            "    then at [1048575]: got 6.25, expected 6 (allowed ±0.03)");
}

TEST_P(Matchers, ExactMeansEqualValues) {
  EXPECT_EQ(verdict(Floats{-0.F, 0.5}, IsExactly(vector{0.0, 0.5})), "ok");
  EXPECT_EQ(verdict(Floats{}, IsExactly(Floats{})), "ok");
  EXPECT_EQ(verdict(Floats{0.1F}, IsExactly(vector{0.1})),
            "1 of 1 elements differs; worst at [0]: got 0.10000000149011612, expected 0.1");
}

TEST_P(Matchers, IntegersNeverPassThroughDouble) {
  const std::int64_t big = std::int64_t{1} << 60;
  EXPECT_THAT(verdict(vector{big + 1}, IsClose(vector{big})),
              HasSubstr("got 1152921504606846977, expected 1152921504606846976"));
  EXPECT_EQ(verdict(vector{big + 2}, IsClose(vector{big}).absolute(2)), "ok");
  EXPECT_NE(verdict(vector{big + 3}, IsWithinUlps(vector{big}, 2)), "ok");
  EXPECT_EQ(verdict(vector<std::int8_t>{-128}, IsExactly(vector<std::int64_t>{-128})), "ok");
  EXPECT_THAT(verdict(vector<std::int64_t>{-1}, IsExactly(vector{UINT64_MAX})),
              HasSubstr("got -1, expected 18446744073709551615"));
}

TEST_P(Matchers, AbsoluteAndRelativeTolerancesAdd) {
  const auto close = IsClose(Floats{0, 100}).absolute(0.5).relative(0.01);
  EXPECT_EQ(verdict(Floats{0.5, 101.5}, close), "ok");
  EXPECT_THAT(verdict(Floats{0.5, 101.75}, close), HasSubstr("expected 100 (allowed ±1.5)"));
  EXPECT_NE(verdict(Floats{1e-9, 100}, IsClose(Floats{0, 100}).relative(0.01)), "ok");
}

TEST_P(Matchers, EachElementCanHaveItsOwnTolerance) {
  const auto close = IsClose(Floats{1, 1, 100}).absolute(vector{0.0, 0.25, 2.0});
  EXPECT_EQ(verdict(Floats{1, 1.25, 98}, close), "ok");
  EXPECT_EQ(verdict(Floats{1.125, 1.5, 98}, close),
            "2 of 3 elements differ; worst at [1]: got 1.5, expected 1 (allowed ±0.25)\n"
            "    then at [0]: got 1.125, expected 1 (allowed ±0)");
  EXPECT_EQ(verdict(Floats{1.125, 1.375, 114}, close.relative(0.125)), "ok");
  EXPECT_NE(verdict(Floats{1, 1, 98}, close.absolute(0.5)), "ok");
  EXPECT_EQ(verdict(vector{7, 12}, IsClose(vector{7, 10}).absolute(Floats{0, 2})), "ok");
  EXPECT_THAT(testing::DescribeMatcher<Floats>(close), HasSubstr("absolute by element"));
  if (!GetParam()) return;
  // Tolerances on the GPU take both vectors there.
  const auto by_buffer = IsClose(Floats{1, 4}).absolute(Buffer(Floats{0, 1}));
  EXPECT_THAT((Floats{1, 5}), by_buffer);
  EXPECT_THAT((Floats{2, 4}), Not(by_buffer));
}

TEST_P(Matchers, TolerancesByElementAreChecked) {
  const Floats values{1, 2};
  const auto with = [&](auto tolerances) {
    return verdict(values, IsClose(values).absolute(std::move(tolerances)));
  };
  for (const float bad : {-1.F, NAN, INFINITY}) {
    EXPECT_THAT(with(Floats{0, bad}), HasSubstr("finite and not negative, unlike 1 of these 2"));
  }
  EXPECT_EQ(with(Floats{0}), "there are 1 tolerances for 2 elements");
  EXPECT_EQ(with(vector{0, 0}), "tolerances must be floating-point");
  EXPECT_THAT(with(Floats{1, 2}), HasSubstr("an all-zero output would pass"));
}

TEST_P(Matchers, DefaultsFollowTheTypeAndShrinkWithTheData) {
  EXPECT_EQ(verdict(vector{__nv_bfloat16(3.14F)}, IsClose(vector{3.14})), "ok");
  EXPECT_NE(verdict(Floats{3.140625}, IsClose(vector{3.14})), "ok");
  EXPECT_EQ(verdict(Floats{2, 1e-6}, IsClose(Floats{2, 0})), "ok");
  EXPECT_NE(verdict(Floats{3e-7, 2e-7}, IsClose(Floats{3e-7, 3e-7})), "ok");
  EXPECT_NE(verdict(Floats{-1e30, 1.5}, IsClose(Floats{-1e30, 1})), "ok");
}

TEST_P(Matchers, UlpsAreStepsOfTheActualType) {
  const vector actual{__nv_bfloat16(1.015625F)};
  EXPECT_EQ(verdict(actual, IsWithinUlps(vector{1.014}, 0)), "ok");
  EXPECT_EQ(verdict(actual, IsWithinUlps(vector{1.0}, 2)), "ok");
  EXPECT_THAT(verdict(actual, IsWithinUlps(vector{1.0}, 1)),
              HasSubstr("got 1.015625, expected 1 (allowed 1 ULP)"));
  EXPECT_EQ(verdict(Floats{-0x1p-149, 1}, IsWithinUlps(Floats{0x1p-149, 1}, 2)), "ok");
  EXPECT_NE(verdict(Floats{-0x1p-149, 1}, IsWithinUlps(Floats{0x1p-149, 1}, 1)), "ok");
  EXPECT_NE(verdict(vector{__nv_fp8_e4m3(448.F)}, IsWithinUlps(vector{1e4}, 4)), "ok");
}

TEST_P(Matchers, TheNormWeighsAllElementsTogether) {
  EXPECT_EQ(verdict(Floats{3, 4, 0.25}, IsCloseInNorm(Floats{3, 4, 0}, 0.06)), "ok");
  EXPECT_EQ(verdict(Floats{3, 4, 0.25}, IsCloseInNorm(Floats{3, 4, 0}, 0.04)),
            "the relative L2 error is 0.05 (allowed 0.04); worst at [2]: got 0.25, expected 0");
  for (const double scale : {1e-200, 1e200}) {
    EXPECT_THAT(verdict(vector(5000, 2 * scale), IsCloseInNorm(vector(5000, scale), 0.5)),
                StartsWith("the relative L2 error is 1 (allowed 0.5)"));
  }
}

vector<detail::ArrayMatcher> every_matcher(const Floats& expected) {
  return {IsExactly(expected), IsClose(expected), IsClose(expected).relative(0.5),
          IsWithinUlps(expected, 4), IsCloseInNorm(expected, 0.5)};
}

TEST_P(Matchers, NaNFailsOnEitherSideEvenWhenNegated) {
  for (const auto& matcher : every_matcher({1, 2})) {
    EXPECT_EQ(verdict(Floats{1, NAN}, matcher),
              "1 of 2 elements differs; worst at [1]: got NaN, expected 2");
    EXPECT_NONFATAL_FAILURE(expect_not({1, NAN}, matcher), "got NaN, expected 2");
    expect_not({1, 20}, matcher);
  }
  for (const auto& matcher : every_matcher({1, NAN})) {
    EXPECT_THAT(verdict(Floats{1, 2}, matcher), HasSubstr("got 2, expected NaN"));
    EXPECT_THAT(verdict(Floats{1, NAN}, matcher), HasSubstr("got NaN, expected NaN"));
    EXPECT_NONFATAL_FAILURE(expect_not({1, 2}, matcher), "fails even when negated");
  }
}

TEST_P(Matchers, AnInfinityMatchesOnlyItself) {
  for (const auto& matcher : every_matcher({1, INFINITY})) {
    EXPECT_EQ(verdict(Floats{1, INFINITY}, matcher), "ok");
    EXPECT_THAT(verdict(Floats{1, -INFINITY}, matcher), HasSubstr("got -inf, expected inf"));
    EXPECT_NE(verdict(Floats{1, 0x1.fffffep127}, matcher), "ok");
  }
}

TEST_P(Matchers, AToleranceThatAcceptsAllZerosFails) {
  const Floats tiny{3e-7, -3e-7};
  for (const auto& matcher :
       vector<detail::ArrayMatcher>{IsClose(tiny).absolute(1e-5), IsClose(tiny).relative(1),
                                    IsWithinUlps(tiny, 1 << 30), IsCloseInNorm(tiny, 1)}) {
    EXPECT_EQ(verdict(tiny, matcher),
              "the tolerance is so wide that an all-zero output would pass: the expected values "
              "have a mean magnitude of 3e-07; tighten it, or scale the inputs");
  }
  EXPECT_EQ(verdict(Floats{1e-6, 0}, IsClose(Floats{0, 0}).absolute(1e-5)), "ok");
  EXPECT_EQ(verdict(Floats{0, 0}, IsCloseInNorm(Floats{0, 0}, 0.1)), "ok");
}

TEST_P(Matchers, RefuseWhatTheyCannotCompare) {
  const Floats one{1};
  for (const auto& matcher : vector<detail::ArrayMatcher>{
           IsClose(one).absolute(-1), IsClose(one).relative(NAN), IsClose(one).absolute(INFINITY),
           IsWithinUlps(one, -1), IsCloseInNorm(one, NAN)}) {
    EXPECT_EQ(verdict(one, matcher), "a tolerance must be finite and not negative");
  }
  EXPECT_EQ(verdict(Floats{1, 1}, IsExactly(one)), "the sizes differ: got 2 elements, expected 1");
  EXPECT_NONFATAL_FAILURE(expect_not({1, 1}, IsExactly(one)), "the sizes differ");
  EXPECT_THAT(verdict(vector{1}, IsExactly(one)), StartsWith("cannot compare i32 with f32"));
}

MUSTER_NEEDS(MatcherReuse).max_ranks(1);

TEST(MatcherReuse, AnInvalidComparisonFailsAnAssertionOnce) {
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(Floats{NAN}, IsClose(Floats{1})), "got NaN, expected 1");
}

TEST(MatcherReuse, AKeptMatcherSeesNewValues) {
  const testing::Matcher<const Floats&> matcher = IsExactly(Floats{1});
  Floats values{2};
  EXPECT_FALSE(matcher.Matches(values));
  values[0] = 1;
  testing::StringMatchResultListener why;
  EXPECT_TRUE(matcher.MatchAndExplain(values, &why));
}

}  // namespace
}  // namespace muster
