#pragma once

#include <cmath>
#include <string>
#include <type_traits>
#include <vector>

#include <muster/cuda.hpp>

#include "kernels/attention/attention.hpp"
#include "kernels/attention/reference.hpp"

inline std::string name_of(const kernels::AttentionShape& shape) {
  using std::to_string;
  const bool grouped = shape.key_heads != shape.heads;
  return to_string(shape.batch) + "x" + to_string(shape.heads) +
         (grouped ? "on" + to_string(shape.key_heads) : "") + "x" + to_string(shape.length) + "x" +
         to_string(shape.head_size) + (shape.causal ? "_causal" : "_full");
}

/// Random inputs of one shape, whose logits have a deviation of 1, and room for the output.
template <class T>
struct AttentionProblem {
  /// With 16 bits, the type's unit of roundoff. Each weight is rounded once, and so is the result.
  /// No value exceeds 1, so the first error is at most one unit and the second one relative unit.
  static constexpr double tolerance = std::is_same_v<T, float>    ? 5e-6
                                      : std::is_same_v<T, __half> ? 0x1p-11
                                                                  : 0x1p-8;

  kernels::AttentionShape shape;
  kernels::AttentionOptions options{};
  muster::Buffer<T> queries = muster::random_buffer<T>(shape.query_count(), muster::normal(0, 1));
  muster::Buffer<T> keys = muster::random_buffer<T>(shape.key_count(), muster::normal(0, 1));
  muster::Buffer<T> values = muster::random_buffer<T>(shape.key_count(), muster::uniform(-1, 1));
  muster::Buffer<T> output = muster::Buffer<T>(shape.query_count());

  void launch(cudaStream_t stream = muster::stream()) {
    kernels::attention(shape, queries.data(), keys.data(), values.data(), output.data(), stream,
                       options);
  }

  double scale() const { return options.scale ? *options.scale : 1 / std::sqrt(shape.head_size); }

  muster::Buffer<double> reference() const {
    muster::Buffer<double> expected(shape.query_count());
    kernels::reference_attention(shape, queries.data(), keys.data(), values.data(), scale(),
                                 expected.data(), muster::stream());
    return expected;
  }

  /// The outputs of a long row are far smaller than 1, so the norm is checked too.
  void expect_right() const {
    SCOPED_TRACE(name_of(shape));
    const auto expected = reference();
    EXPECT_THAT(output, muster::IsClose(expected).absolute(tolerance).relative(tolerance));
    EXPECT_THAT(output, muster::IsCloseInNorm(expected, tolerance));
  }
};

template <class T>
std::vector<double> as_doubles(const muster::Buffer<T>& buffer) {
  std::vector<double> doubles;
  doubles.reserve(buffer.size());
  for (const T value : buffer.to_host()) doubles.push_back(static_cast<float>(value));
  return doubles;
}
