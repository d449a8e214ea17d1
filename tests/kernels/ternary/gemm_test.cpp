// Products of bf16 or f32 activations with ternary weights, on each kernel.

#include <cmath>
#include <functional>
#include <stdexcept>

#include "kernels/hopper/host.hpp"
#include "tests/kernels/ternary/buffers.hpp"

namespace ternary_test {
namespace {

using ternary::Kernel;

class TernaryGemm : public testing::TestWithParam<Kernel> {
 protected:
  void SetUp() override {
    if (GetParam() == Kernel::tiled && !kernels::hopper::is_current_device()) {
      GTEST_SKIP() << "the tiled kernel needs compute capability 9.0";
    }
  }

  template <class T>
  static muster::Buffer<T> multiply(const muster::Buffer<T>& x, const muster::Buffer<T>& dense_w,
                                    int columns) {
    const Weights w(Quantized(dense_w, columns));
    Gemm<T> gemm(x, w, GetParam());
    gemm(muster::stream());
    return std::move(gemm.y);
  }

  /// The tensor cores round toward zero, once for every 16 columns: that may lose 2⁻²³ of a running
  /// sum each time, and running sums reach a few times the size of a typical result. A bf16 result
  /// is then rounded once more.
  template <class T>
  static void expect_like_reference(const Shape& shape) {
    SCOPED_TRACE(shape);
    const auto x = muster::random_buffer<T>(shape.x_size());
    const auto w = muster::random_buffer<T>(shape.w_size());
    muster::Buffer<double> expected(shape.y_size());
    reference::gemm_on_device(x.data(), shape.rows, w.data(), shape.outputs, shape.columns,
                              ternary::default_threshold, expected.data(), muster::stream());
    const double typical = std::sqrt(0.1 * shape.columns);
    const double summing = (shape.columns / 16.0 + 8) * 0x1p-23 * 4 * typical;
    const double rounding = std::is_same_v<T, Bf16> ? 0x1p-8 : 0x1p-22;
    EXPECT_THAT(multiply(x, w, shape.columns),
                muster::IsClose(expected).absolute(summing).relative(rounding));
  }
};
MUSTER_NEEDS(TernaryGemm).min_compute(8, 0).max_ranks(1);

// On 132 multiprocessors, 600 × 3589 takes the tiles of 128 rows with their unaligned store, and
// 26000 outputs give the thin kernel full shares, for which it has a path without branches.
TEST_P(TernaryGemm, TakesAnySize) {
  for (const Shape& shape :
       {Shape{1, 1, 1}, Shape{1, 33, 31}, Shape{2, 256, 64}, Shape{3, 7, 8}, Shape{8, 100, 1003},
        Shape{9, 257, 1000}, Shape{16, 64, 4168}, Shape{17, 290, 65}, Shape{130, 516, 712},
        Shape{600, 3589, 72}, Shape{1, 26000, 64}}) {
    expect_like_reference<Bf16>(shape);
    expect_like_reference<float>(shape);
  }
}

TEST_P(TernaryGemm, TakesMoreWorkThanOneWave) {
  for (const Shape& shape : {Shape{2, 40001, 200}, Shape{5, 26000, 100}, Shape{1100, 7000, 136}}) {
    expect_like_reference<Bf16>(shape);
    expect_like_reference<float>(shape);
  }
}

TEST_P(TernaryGemm, TakesLargeWeights) {
  expect_like_reference<Bf16>({1, 28672, 8192});
  expect_like_reference<Bf16>({16, 28672, 8192});
  expect_like_reference<Bf16>({1200, 3500, 8192});
  expect_like_reference<float>({16, 14336, 4096});
}

TEST_P(TernaryGemm, KeepsEveryBitOfAnF32) {
  constexpr int size = 200;
  std::vector<float> identity(size * size);
  for (int i = 0; i < size; ++i) identity[i * size + i] = 1;
  const auto x = muster::random_buffer<float>(7 * size, muster::normal(0, 1e20));
  EXPECT_THAT(multiply(x, muster::Buffer<float>(identity), size), muster::IsExactly(x));
}

TEST_P(TernaryGemm, SumsIntegersExactlyAndZeroRowsToZero) {
  constexpr Shape shape{11, 70, 3001};
  const auto integers = [&](std::size_t count, int limit) {
    const auto drawn = muster::random_vector<int>(count, muster::uniform(-limit, limit));
    std::vector<float> values(drawn.begin(), drawn.end());
    std::fill_n(values.begin() + shape.columns, shape.columns, 0.0F);
    return muster::Buffer<float>(values);
  };
  const auto x = integers(shape.x_size(), 1000);
  const auto w = integers(shape.w_size(), 1);
  const auto expected = reference::gemm(in_double(x), quantized_on_host(w, shape.columns));
  EXPECT_THAT(multiply(x, w, shape.columns), muster::IsExactly(expected));
}

TEST_P(TernaryGemm, KeepsAnInfinityOrANanInItsRow) {
  const muster::Buffer x(std::vector<float>{INFINITY, 1, /**/ 2, 3, /**/ NAN, 1});
  const muster::Buffer w(std::vector<float>{-1, 1});
  EXPECT_THAT(multiply(x, w, 2).to_host(), testing::ElementsAre(-INFINITY, 1, testing::IsNan()));
}

TEST_P(TernaryGemm, GivesTheSameBitsFromAGraph) {
  // The thin kernel reads the weights once for the first, and so gives L2 a policy for them.
  for (const Shape shape : {Shape{1, 300, 1500}, Shape{20, 300, 1500}}) {
    const auto x = muster::random_buffer<float>(shape.x_size());
    const Weights w(Quantized(muster::random_buffer<float>(shape.w_size()), shape.columns));
    Gemm<float> direct(x, w, GetParam());
    Gemm<float> captured(x, w, GetParam());
    direct(muster::stream());

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    MUSTER_CUDA_CHECK(cudaStreamBeginCapture(muster::stream(), cudaStreamCaptureModeGlobal));
    captured(muster::stream());
    MUSTER_CUDA_CHECK(cudaStreamEndCapture(muster::stream(), &graph));
    MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    MUSTER_CUDA_CHECK(cudaGraphLaunch(replay, muster::stream()));
    EXPECT_THAT(captured.y, muster::IsExactly(direct.y));
    MUSTER_CUDA_CHECK(cudaGraphExecDestroy(replay));
    MUSTER_CUDA_CHECK(cudaGraphDestroy(graph));
  }
}

INSTANTIATE_TEST_SUITE_P(, TernaryGemm, testing::Values(Kernel::thin, Kernel::tiled),
                         [](const auto& info) {
                           return info.param == Kernel::thin ? "thin" : "tiled";
                         });

MUSTER_NEEDS(TernaryReference, IsTheSameOnTheDevice).gpu().max_ranks(1);

TEST(TernaryReference, IsTheSameOnTheDevice) {
  constexpr Shape shape{5, 9, 1003};
  const auto x = muster::random_buffer<Bf16>(shape.x_size());
  const auto w = muster::random_buffer<Bf16>(shape.w_size());
  muster::Buffer<double> y(shape.y_size());
  reference::gemm_on_device(x.data(), shape.rows, w.data(), shape.outputs, shape.columns, 0.7,
                            y.data(), muster::stream());
  EXPECT_THAT(y, muster::IsClose(reference::gemm(
                     in_double(x), reference::quantize(in_double(w), shape.columns, 0.7))));
}

/// Sizes and alignment are checked first, then overlaps, and only then where the arrays lie. So one
/// piece of host memory can stand in for several arrays.
class TernaryBadInput : public testing::Test {
 protected:
  static void expect_refusal(const std::string& cause, const std::function<void()>& call) {
    EXPECT_THAT(call, testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(cause)));
  }

  alignas(16) float floats[8]{};
  alignas(16) std::uint32_t words[128]{};  ///< as many as the smallest packed matrix has
  alignas(16) std::int32_t counts[8]{};
  const ternary::Planes planes{1, 4, words, words, floats};
  const ternary::Packed w{1, 4, words, floats};
};

template <class T>
concept Multiplies = requires(T* array) {
  ternary::gemm(array, 1, {}, array, nullptr);
};
static_assert(Multiplies<float> && Multiplies<Bf16> && !Multiplies<double> && !Multiplies<int>);

TEST_F(TernaryBadInput, IsRefusedByTheQuantizer) {
  for (const double threshold : {-0.1, 1.0, double{NAN}}) {
    expect_refusal("threshold", [&] { ternary::quantize(floats, planes, nullptr, threshold); });
  }
  expect_refusal("the dense matrix must be aligned to 16 bytes, but is off by 4",
                 [&] { ternary::quantize(floats + 1, planes, nullptr); });
  expect_refusal("the ternary matrix has a null pointer", [&] {
    ternary::dequantize({1, 4, words, nullptr, floats}, floats, nullptr);
  });
  expect_refusal("the packed matrix must be aligned",
                 [&] { ternary::repack(planes, words + 2, nullptr); });
}

TEST_F(TernaryBadInput, IsRefusedByTheProducts) {
  expect_refusal("x cannot be -1 x 4", [&] { ternary::gemm(floats, -1, w, floats, nullptr); });
  expect_refusal("x must be aligned", [&] { ternary::gemm(floats + 1, 1, w, floats, nullptr); });
  expect_refusal("y has a null pointer",
                 [&] { ternary::gemm<float>(floats, 1, w, nullptr, nullptr); });
  expect_refusal("needs a workspace of 384 bytes, but has 32", [&] {
    ternary::gemm(floats, 1, w, floats, nullptr, {words, 32});
  });
  expect_refusal("x has 5 columns, but w has 4", [&] {
    ternary::popcount_gemm({1, 5, words, words, floats}, planes, counts, nullptr);
  });
}

TEST_F(TernaryBadInput, IncludesAnOutputThatOverlaps) {
  alignas(16) float room[104]{};
  const auto multiply = [&](const float* x, float* y) {
    ternary::gemm(x, 1, w, y, nullptr, {room + 4, 384});
  };
  expect_refusal("y must not overlap x", [&] { multiply(room, room); });
  expect_refusal("y must not overlap w's scales", [&] { multiply(room, floats); });
  expect_refusal("the workspace must not overlap x", [&] { multiply(room + 96, room); });
  expect_refusal("the workspace must not overlap y", [&] { multiply(room, room + 96); });
  expect_refusal("the packed matrix must not overlap the ternary matrix's plus plane",
                 [&] { ternary::repack(planes, words, nullptr); });
  expect_refusal("plus plane must not overlap the ternary matrix's minus plane",
                 [&] { ternary::quantize(room, planes, nullptr); });
  expect_refusal("the dense matrix must not overlap the ternary matrix's scales",
                 [&] { ternary::dequantize(planes, floats, nullptr); });
  expect_refusal("y must not overlap x's plus plane", [&] {
    ternary::popcount_gemm(planes, planes, reinterpret_cast<std::int32_t*>(words), nullptr);
  });
}

MUSTER_NEEDS(TernaryBadInput, IncludesHostMemory).gpu().max_ranks(1);

TEST_F(TernaryBadInput, IncludesHostMemory) {
  const auto x = muster::random_buffer<float>(4);
  const Quantized on_gpu(x, 4);
  const Weights weights(Quantized(x, 4));
  Gemm<float> gemm(x, weights);
  const std::string elsewhere = " must be in the memory of the current GPU";
  expect_refusal("the dense matrix" + elsewhere,
                 [&] { ternary::quantize(floats, on_gpu.planes, nullptr); });
  expect_refusal("the dense matrix" + elsewhere,
                 [&] { ternary::dequantize(on_gpu.planes, floats, nullptr); });
  expect_refusal("the ternary matrix's plus plane" + elsewhere,
                 [&] { ternary::repack(planes, weights.packed.words, nullptr); });
  expect_refusal("y" + elsewhere,
                 [&] { ternary::popcount_gemm(on_gpu.planes, on_gpu.planes, counts, nullptr); });
  gemm.w.scales = floats;
  expect_refusal("w's scales" + elsewhere, [&] { gemm(nullptr); });
  gemm.w = weights.packed;
  gemm.x = floats;
  expect_refusal("x" + elsewhere, [&] { gemm(nullptr); });
}

TEST_F(TernaryBadInput, DoesNotIncludeAnEmptyProduct) {
  EXPECT_NO_THROW(ternary::gemm<float>(nullptr, 0, w, nullptr, nullptr));
  EXPECT_NO_THROW(ternary::popcount_gemm(planes, {0, 4}, nullptr, nullptr));
}

}  // namespace
}  // namespace ternary_test
