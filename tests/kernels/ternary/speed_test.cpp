// Every case measures with L2 flushed, and checks what a timed call writes.

#include <chrono>
#include <functional>
#include <string>
#include <tuple>

#include "kernels/blas/blas.hpp"
#include "tests/kernels/ternary/buffers.hpp"

namespace ternary_test {
namespace {

constexpr int outputs = 28672;
constexpr int columns = 8192;
constexpr std::size_t weight_count = std::size_t{outputs} * columns;
constexpr std::chrono::milliseconds max_time(100);

std::string named(const std::string& what, int rows) {
  return what + ", " + std::to_string(rows) + (rows == 1 ? " row" : " rows");
}

MUSTER_NEEDS(TernarySpeed).min_compute(8, 0).min_memory_gib(4).max_ranks(1).label("speed");

/// The peer multiplies by the same weights, held as bf16.
TEST(TernarySpeed, AgainstCublas) {
  Quantized quantized(muster::random_buffer<Bf16>(weight_count), columns);
  muster::Buffer<Bf16> dense(weight_count);
  ternary::dequantize(quantized.planes, dense.data(), muster::stream());
  const Weights w(std::move(quantized));
  kernels::Blas blas;

  for (const int rows : {1, 16, 128, 2048}) {
    const auto x = muster::random_buffer<Bf16>(rows * columns);
    Gemm<Bf16> gemm(x, w);
    muster::Buffer<Bf16> expected(gemm.y.size());
    const auto library = [&](cudaStream_t stream) {
      blas.matmul({.m = rows, .n = outputs, .k = columns, .transpose_b = true}, x.data(),
                  dense.data(), expected.data(), stream);
    };
    // Both round their results to bf16, and the peer's scales are rounded too.
    const auto agrees = [&] { EXPECT_THAT(gemm.y, muster::IsCloseInNorm(expected, 0x1p-7)); };
    muster::compare({named("cuBLAS", rows), library},
                    {named("ternary", rows), std::ref(gemm), {agrees, gemm.y}},
                    {.flops = 2.0 * rows * weight_count,
                     .precision = muster::Precision::bf16,
                     .max_time = max_time});
  }
}

/// The dense weights are freed before the measurements, so the peak memory is the product's own.
TEST(TernarySpeed, WithEitherType) {
  const muster::RandomDraw<Bf16> dense(weight_count);
  const Weights w(Quantized(dense.on_device(0), columns));
  const auto x = muster::random_buffer<Bf16>(columns);
  const std::vector<double> values = in_double(x);
  const muster::Buffer f32_x(std::vector<float>(values.begin(), values.end()));
  Gemm<Bf16> gemm(x, w);
  Gemm<float> f32_gemm(f32_x, w);

  const auto time_and_check = [&](const char* name, auto& product, double tolerance) {
    const auto is_right = [&] {
      muster::Buffer<double> expected(outputs);
      reference::gemm_on_device(x.data(), 1, dense.on_device(0).data(), outputs, columns,
                                ternary::default_threshold, expected.data(), muster::stream());
      EXPECT_THAT(product.y, muster::IsCloseInNorm(expected, tolerance));
    };
    muster::measure(
        name, std::ref(product),
        {.bytes = weight_count / 4.0, .max_time = max_time, .check = {is_right, product.y}});
  };
  time_and_check("bf16, 1 row", gemm, 0x1p-8);
  time_and_check("f32, 1 row", f32_gemm, 1e-5);
}

TEST(TernarySpeed, OfQuantizingAndPopcounts) {
  const auto dense = muster::random_buffer<Bf16>(weight_count);
  Quantized w(dense, columns);
  const auto planes_of = [&] {
    return std::tuple(w.plus.to_host(), w.minus.to_host(), w.scales.to_host());
  };
  const auto first = planes_of();  // which the products below check
  const auto is_unchanged = [&] { EXPECT_TRUE(planes_of() == first); };
  muster::measure("quantize",
                  [&](cudaStream_t stream) { ternary::quantize(dense.data(), w.planes, stream); },
                  {.bytes = weight_count * 2.25,
                   .max_time = max_time,
                   .check = {is_unchanged, w.plus, w.minus, w.scales}});

  // The last row and the last outputs are checked. TernaryPopcount checks whole products.
  constexpr int checked = 32;
  const auto last_weights =
      quantized_on_host(dense.slice((outputs - checked) * columns, checked * columns), columns);
  for (const int rows : {1, 16, 2048}) {
    const auto dense_x = muster::random_buffer<Bf16>(rows * columns);
    const Quantized x(dense_x, columns);
    muster::Buffer<std::int32_t> y(rows * outputs);
    const auto count = [&](cudaStream_t stream) {
      ternary::popcount_gemm(x.planes, w.planes, y.data(), stream);
    };
    const auto last_row = quantized_on_host(dense_x.slice((rows - 1) * columns, columns), columns);
    const auto is_right = [&] {
      EXPECT_THAT(y.slice(y.size() - checked, checked),
                  muster::IsExactly(reference::sign_gemm(last_row, last_weights)));
    };
    muster::measure(
        named("popcount", rows), count,
        {.flops = 2.0 * rows * weight_count, .max_time = max_time, .check = {is_right, y}});
  }
}

TEST(TernarySpeed, WithSmallWeights) {
  constexpr int size = 2048;
  const auto x = muster::random_buffer<float>(size);
  const auto dense = muster::random_buffer<float>(size * size);
  const Weights w(Quantized(dense, size));
  Gemm<float> gemm(x, w);
  const auto expected = reference::gemm(in_double(x), quantized_on_host(dense, size));
  const auto is_right = [&] { EXPECT_THAT(gemm.y, muster::IsCloseInNorm(expected, 1e-5)); };
  muster::measure("f32, 1 row", std::ref(gemm),
                  {.bytes = size * size / 4.0, .max_time = max_time, .check = {is_right, gemm.y}});
}

// A suite of its own, which the gate leaves out: a baseline does not say which processor it had.
MUSTER_NEEDS(TernaryAgainstCpu).min_compute(8, 0).max_ranks(1).label("speed");

/// The peer is the reference: one core, in double.
TEST(TernaryAgainstCpu, WithSmallWeights) {
  constexpr int size = 2048;
  const auto x = muster::random_buffer<float>(size);
  const auto dense = muster::random_buffer<float>(size * size);
  const Weights w(Quantized(dense, size));
  Gemm<float> gemm(x, w);
  const std::vector<double> host_x = in_double(x);
  const reference::Matrix host_w = quantized_on_host(dense, size);
  std::vector<double> expected;

  const auto agrees = [&] { EXPECT_THAT(gemm.y, muster::IsCloseInNorm(expected, 1e-5)); };
  muster::compare({"CPU", [&] { expected = reference::gemm(host_x, host_w); }},
                  {"GPU", std::ref(gemm), {agrees, gemm.y}}, {.flops = 2.0 * size * size});
}

}  // namespace
}  // namespace ternary_test
