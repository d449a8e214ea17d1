// The quantiser, and products of two ternary matrices.

#include <cmath>
#include <utility>

#include "tests/kernels/ternary/buffers.hpp"

namespace ternary_test {
namespace {

/// The plane that marks where `matrix` holds `sign`.
std::vector<std::uint32_t> plane_of(const reference::Matrix& matrix, int sign) {
  std::vector<std::uint32_t> words(ternary::plane_words(matrix.rows, matrix.columns));
  for (std::size_t i = 0; i < matrix.signs.size(); ++i) {
    if (matrix.signs[i] != sign) continue;
    const std::size_t row = i / matrix.columns;
    const std::size_t column = i % matrix.columns;
    words[row * ternary::words_per_row(matrix.columns) + column / 32] |= 1U << column % 32;
  }
  return words;
}

template <class T>
void expect_like_reference(const muster::Buffer<T>& dense, int columns, double threshold) {
  const Quantized actual(dense, columns, threshold);
  const auto expected = quantized_on_host(dense, columns, threshold);
  EXPECT_THAT(actual.plus, muster::IsExactly(plane_of(expected, 1)));
  EXPECT_THAT(actual.minus, muster::IsExactly(plane_of(expected, -1)));
  EXPECT_THAT(actual.scales, muster::IsWithinUlps(expected.scales, 1));
}

MUSTER_NEEDS(TernaryQuantize).gpu().max_ranks(1);

TEST(TernaryQuantize, EqualsTheReference) {
  for (const int columns : {1, 31, 32, 33, 136, 1003, 8200}) {
    for (const double threshold : {0.0, 0.3, ternary::default_threshold}) {
      SCOPED_TRACE(testing::Message() << columns << " columns, threshold " << threshold);
      const auto values = muster::normal(0, 0.02);
      expect_like_reference(muster::random_buffer<float>(5 * columns, values), columns, threshold);
      expect_like_reference(muster::random_buffer<Bf16>(5 * columns, values), columns, threshold);
    }
  }
}

TEST(TernaryQuantize, DecidesValuesAtTheThresholdExactly) {
  // Whichever way 0.7 × largest rounds, one of the three values is that rounded product.
  std::vector<float> values;
  for (const float largest : muster::random_vector<float>(64, muster::uniform(1, 2))) {
    const float cut = ternary::default_threshold * largest;
    values.insert(values.end(),
                  {largest, -std::nextafter(cut, 0.0F), cut, std::nextafter(cut, 2.0F)});
  }
  expect_like_reference(muster::Buffer<float>(values), 4, ternary::default_threshold);
  expect_like_reference(muster::Buffer(std::vector<float>{8, 4, -4, -5}), 4, 0.5);
}

// In each row the second value is exactly 0.7 of the first, and the third is the next float.
TEST(TernaryQuantize, DropsATie) {
  std::vector<float> values;
  for (int n = 1; n <= 200; ++n) {
    for (const float unit : {1.0F, 0.125F}) {
      const float tie = 7 * n * unit;
      values.insert(values.end(), {10 * n * unit, tie, std::nextafter(tie, INFINITY), -tie});
    }
  }
  const muster::Buffer<float> dense(values);
  const Quantized actual(dense, 4);
  std::vector<std::uint32_t> expected(actual.plus.size());
  for (std::size_t i = 0; i < expected.size(); i += ternary::words_per_row(4)) expected[i] = 0b0101;
  EXPECT_THAT(actual.plus, muster::IsExactly(expected));
  EXPECT_THAT(actual.minus.to_host(), testing::Each(0));
  expect_like_reference(dense, 4, 0.7);
}

TEST(TernaryQuantize, TakesZerosAndExtremes) {
  const std::vector<float> values{0, -0.0F, 0, /**/ 3e38, -3e38, 3e38, /**/ 1e-44, 0, -1e-44};
  expect_like_reference(muster::Buffer<float>(values), 3, ternary::default_threshold);
}

TEST(TernaryQuantize, MarksARowThatIsNotFinite) {
  const Quantized actual(muster::Buffer(std::vector<float>{1, -INFINITY, NAN, 1, 0, 3}), 2);
  EXPECT_THAT(actual.scales.to_host(), testing::ElementsAre(testing::IsNan(), testing::IsNan(), 3));
  EXPECT_THAT(actual.plus.slice(0, 8).to_host(), testing::Each(0));
  EXPECT_THAT(actual.minus.to_host(), testing::Each(0));
}

TEST(TernaryQuantize, DequantizesToSignsTimesScales) {
  constexpr int columns = 301;
  const auto dense = muster::random_buffer<float>(7 * columns);
  const Quantized quantized(dense, columns);
  muster::Buffer<float> actual(dense.size());
  ternary::dequantize(quantized.planes, actual.data(), muster::stream());

  const auto matrix = quantized_on_host(dense, columns);
  std::vector<double> expected(dense.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expected[i] = matrix.signs[i] * matrix.scales[i / columns];
  }
  EXPECT_THAT(actual, muster::IsWithinUlps(expected, 1));
}

class TernaryPopcount : public testing::TestWithParam<Shape> {};
MUSTER_NEEDS(TernaryPopcount).min_compute(8, 0).max_ranks(1);

TEST_P(TernaryPopcount, IsExact) {
  constexpr double threshold = 0.25;
  const Shape shape = GetParam();
  auto dense_w = muster::random_vector<float>(shape.w_size());
  if (shape.outputs > 1) std::fill_n(dense_w.begin(), shape.columns, 0.0F);
  const muster::Buffer<float> w(dense_w);
  const auto x = muster::random_buffer<float>(shape.x_size());
  const Quantized ternary_x(x, shape.columns, threshold);
  const Quantized ternary_w(w, shape.columns, threshold);
  muster::Buffer<std::int32_t> y(shape.y_size());

  ternary::popcount_gemm(ternary_x.planes, ternary_w.planes, y.data(), muster::stream());

  EXPECT_THAT(
      y, muster::IsExactly(reference::sign_gemm(quantized_on_host(x, shape.columns, threshold),
                                                quantized_on_host(w, shape.columns, threshold))));
}

INSTANTIATE_TEST_SUITE_P(, TernaryPopcount,
                         testing::Values(Shape{1, 1, 1}, Shape{1, 70, 1003}, Shape{16, 64, 4096},
                                         Shape{9, 17, 33}, Shape{17, 129, 513},
                                         Shape{75, 300, 2500}, Shape{3, 2, 70001}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ternary_test
