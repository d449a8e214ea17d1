// What needs no CUDA: the reference against worked examples, and the sizes.

#include <cmath>
#include <limits>
#include <stdexcept>

#include <muster/muster.hpp>

#include "kernels/ternary/matrix.hpp"
#include "kernels/ternary/reference.hpp"

namespace {

namespace ternary = kernels::ternary;
namespace reference = ternary::reference;
using testing::ElementsAre;

TEST(TernaryReference, KeepsWhatIsAboveTheThreshold) {
  const auto matrix = reference::quantize({8, -6, 4, -1, /**/ 0, 0, 0, 0}, 4, 0.5);
  EXPECT_THAT(matrix.signs, ElementsAre(1, -1, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(matrix.scales, ElementsAre(7, 0));
}

TEST(TernaryReference, DropsATie) {
  const auto matrix =
      reference::quantize({10, 7, /**/ 1.25, -0.875, /**/ 90, 63}, 2, ternary::default_threshold);
  EXPECT_THAT(matrix.signs, ElementsAre(1, 0, 1, 0, 1, 0));
}

TEST(TernaryReference, MarksARowThatIsNotFinite) {
  const auto matrix = reference::quantize({1, INFINITY, /**/ NAN, 1, /**/ 0, -3}, 2, 0.5);
  EXPECT_THAT(matrix.signs, ElementsAre(0, 0, 0, 0, 0, -1));
  EXPECT_THAT(matrix.scales, ElementsAre(testing::IsNan(), testing::IsNan(), 3));
}

TEST(TernaryReference, MultipliesByTheTranspose) {
  const reference::Matrix w{2, 3, {1, -1, 0, /**/ 0, 1, 1}, {2, 0.5}};
  EXPECT_THAT(reference::gemm({1, 10, 100, /**/ 3, 2, 1}, w), ElementsAre(-18, 55, 2, 1.5));
  const reference::Matrix x{1, 3, {1, -1, -1}, {9}};
  EXPECT_THAT(reference::sign_gemm(x, w), ElementsAre(2, -2));
}

TEST(TernarySizes, AreTwoBitsAWeightPlusPadding) {
  EXPECT_EQ(ternary::plane_words(28672, 8192), 28672U * 8192 / 32);
  EXPECT_EQ(ternary::packed_words(28672, 8192), 28672U * 8192 / 16);
  EXPECT_EQ(ternary::plane_words(3, 129), 3U * 8);
  EXPECT_EQ(ternary::packed_words(33, 65), 64U * 128 / 16);
  EXPECT_EQ(ternary::packed_words(0, 1), 0U);
  EXPECT_EQ(ternary::packed_words(ternary::max_extent, ternary::max_extent), std::size_t{1} << 52);
}

TEST(TernarySizes, MustBeInRange) {
  EXPECT_THROW(ternary::plane_words(-1, 8), std::invalid_argument);
  EXPECT_THROW(ternary::words_per_row(std::numeric_limits<int>::max()), std::invalid_argument);
  EXPECT_THAT([] { ternary::packed_words(4, 0); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("cannot be 4 x 0")));
}

}  // namespace
