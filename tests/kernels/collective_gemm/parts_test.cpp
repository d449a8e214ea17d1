// The parts that need no peer, each at the limits of its own tiling, and the refusals that need a
// GPU to get as far as the check.

#include "tests/kernels/collective_gemm/block_problem.hpp"
#include "tests/kernels/collective_gemm/linear_problem.hpp"
#include "tests/kernels/collective_gemm/norm_problem.hpp"
#include "tests/kernels/collective_gemm/refusal.hpp"

namespace collective_gemm_test {
namespace {

using muster::IsExactly;

MUSTER_NEEDS(CollectiveGemmLayers).min_compute(8, 0).max_ranks(1);

void check_both_norms(std::int64_t rows, std::int64_t hidden, const muster::Distribution& of_x) {
  for (const NormKind kind : {NormKind::rms, NormKind::layer}) {
    SCOPED_TRACE(name_of(kind) + " of " + std::to_string(rows) + " × " + std::to_string(hidden));
    NormProblem problem({kind, rows, hidden}, of_x);
    problem.forward();
    problem.backward();
    problem.expect_right();
  }
}

TEST(CollectiveGemmLayers, NormsTakeRowsOfEveryWidth) {
  for (const int hidden : {8, 264, 1032, 4096, 8200, 16384}) {
    check_both_norms(5, hidden, muster::normal(1, 2));
  }
}

TEST(CollectiveGemmLayers, NormsTakeOneRowOrMoreThanTheyHaveBlocks) {
  check_both_norms(1, 520, muster::normal(1, 2));
  check_both_norms(3001, 520, muster::normal(1, 2));
}

TEST(CollectiveGemmLayers, NormsTakeRowsThatAreFarFromZeroOrBelowEpsilon) {
  check_both_norms(5, 520, muster::normal(100, 1));
  check_both_norms(5, 520, muster::normal(0, 1e-3));
  check_both_norms(5, 520, muster::uniform(0, 0));
}

TEST(CollectiveGemmLayers, GeluTakesWholeTilesAndTails) {
  for (const int count : {7, 4095, 4096, 3 * 4096 + 5}) {
    const Tensor x(1, 1, count, muster::normal(0, 3));
    const Tensor dy(1, 1, count);
    Buffer<bf16> y(count);
    Buffer<bf16> dx(count);

    gelu_forward(x.data(), y.data(), count, stream());
    gelu_backward(x.data(), dy.data(), dx.data(), count, stream());

    EXPECT_THAT(y, IsWithinRounding(reference::gelu(x)));
    EXPECT_THAT(dx, IsWithinRounding(reference::gelu_gradient(x, dy)));
  }
}

TEST(CollectiveGemmLayers, ColumnSumsTakeAnyWidthAndAlignment) {
  for (const auto& [rows, columns, offset] :
       {std::tuple{1, 1, 0}, {65, 33, 0}, {9001, 264, 0}, {130, 264, 1}}) {
    const Tensor values(1, 1, rows * columns + offset);
    const bf16* const matrix = values.data() + offset;
    Buffer<float> sums(columns);
    Scratch workspace(column_sums_workspace_bytes(rows, columns));

    column_sums(matrix, rows, columns, sums.data(), workspace, stream());

    EXPECT_THAT(sums, IsWithinRounding(
                          reference::column_sums(reference::on_device(matrix, rows, columns))));
  }
}

MUSTER_NEEDS(CollectiveGemmBlas).min_compute(8, 0).max_ranks(1);

/// Whole numbers from -2 to 2, whose sums below are exact in bf16.
template <class T>
std::vector<T> small_numbers(std::size_t count) {
  std::vector<T> values;
  for (const int value : muster::random_vector<int>(count, muster::uniform(-2, 2))) {
    values.push_back(static_cast<float>(value));
  }
  return values;
}

/// C starts with values, so those between its rows and batches must come through unchanged.
template <class Output>
void check_matmul(kernels::Blas& blas, const kernels::Matmul& given, std::optional<int> bias_at) {
  const kernels::Matmul s = kernels::resolved(given);
  const auto step = [](std::int64_t stride) {
    return stride == kernels::Matmul::shared ? 0 : stride;
  };
  const std::size_t room = 4096 + s.batches * std::max({s.stride_a, s.stride_b, s.stride_c});
  const auto a = small_numbers<bf16>(room);
  const auto b = small_numbers<bf16>(room);
  const auto bias = small_numbers<Output>(room);
  auto expected = small_numbers<Output>(room);
  Buffer c(expected);

  blas.matmul(given, Buffer(a).data(), Buffer(b).data(), c.data(), stream(),
              bias_at ? Buffer(bias).data() + *bias_at : nullptr);

  for (std::int64_t at = 0; at < s.batches * s.m * s.n; ++at) {
    const std::int64_t batch = at / (s.m * s.n);
    const std::int64_t i = at / s.n % s.m;
    const std::int64_t j = at % s.n;
    Output& element = expected.at(batch * s.stride_c + i * s.ldc + j);
    float sum = s.accumulate ? static_cast<float>(element) : 0;
    for (std::int64_t k = 0; k < s.k; ++k) {
      const float left =
          a.at(batch * step(s.stride_a) + (s.transpose_a ? k * s.lda + i : i * s.lda + k));
      const float right =
          b.at(batch * step(s.stride_b) + (s.transpose_b ? j * s.ldb + k : k * s.ldb + j));
      sum += left * right;
    }
    element = bias_at ? sum + static_cast<float>(bias[*bias_at + j]) : sum;
  }
  EXPECT_THAT(c, IsExactly(expected));
}

TEST(CollectiveGemmBlas, TakesEveryLayout) {
  const std::vector<kernels::Matmul> shapes{
      {.m = 16, .n = 24, .k = 32},
      {.m = 5, .n = 7, .k = 11, .lda = 13, .ldb = 17, .ldc = 9, .accumulate = true},
      {.m = 16, .n = 24, .k = 32, .batches = 3},
      {.m = 5, .n = 8, .k = 16, .batches = 3, .stride_b = kernels::Matmul::shared, .stride_c = 51},
      {.m = 8, .n = 8, .k = 16, .ldc = 24, .batches = 3, .stride_c = 8},
      {.m = 0, .n = 8, .k = 16}};
  kernels::Blas blas;
  for (std::size_t i = 0; i < shapes.size() * 4; ++i) {
    kernels::Matmul shape = shapes[i / 4];
    shape.transpose_a = (i & 1) != 0;
    shape.transpose_b = (i & 2) != 0;
    SCOPED_TRACE("shape " + std::to_string(i / 4) + ", transposes " + std::to_string(i % 4));
    // The third finds the plan of the second, and must not use its bias.
    for (const auto bias_at : {std::optional<int>(), {0}, {128}}) {
      check_matmul<bf16>(blas, shape, bias_at);
      check_matmul<float>(blas, shape, bias_at);
    }
  }
}

// A grid has at most 65535 blocks along y or z.
TEST(CollectiveGemmBlas, TakesMoreBatchesThanAGridHasLayers) {
  kernels::Blas blas;
  constexpr auto shared = kernels::Matmul::shared;
  check_matmul<bf16>(blas, {.m = 1, .n = 7, .k = 5, .batches = 65536, .stride_b = shared}, 0);
  check_matmul<bf16>(blas, {.m = 2, .n = 8, .k = 8, .batches = 70001, .stride_b = shared}, 0);
  check_matmul<float>(blas, {.m = 2, .n = 3, .k = 4, .batches = 140001}, std::nullopt);
}

MUSTER_NEEDS(CollectiveGemmBadCalls).min_compute(8, 0);

/// Nothing was queued on the stream, or on any other that follows it.
void expect_no_launch(const std::function<void()>& calls) {
  cudaGraph_t graph = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal));
  calls();
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(stream(), &graph));
  std::size_t launches = 0;
  MUSTER_CUDA_CHECK(cudaGraphGetNodes(graph, nullptr, &launches));
  MUSTER_CUDA_CHECK(cudaGraphDestroy(graph));
  EXPECT_EQ(launches, 0);
}

TEST(CollectiveGemmBadCalls, TheGemmRefusesThemBeforeAnyLaunch) {
  const Place place(1);
  const int tp = place.size.tensor;
  LinearProblem p(Mode::all_gather, {1, tp, 8, 8 * tp}, place);
  MeshGemm gemm(place.mesh(), {}, p.workspace);
  const Operands in{p.x.data(), p.w.data()};
  const auto backward = [&](Mode mode, const Shape& shape, const Gradients& out) {
    gemm.backward(mode, shape, in, p.dy.data(), out, stream());
  };

  expect_no_launch([&] {
    EXPECT_REFUSAL(MeshGemm(Mesh{}, {.chunks = 0}, {}), "the number of chunks is 0");
    EXPECT_REFUSAL(gemm.forward(p.mode, p.shape, {in.x}, p.y.data(), stream()), "w is null");
    EXPECT_REFUSAL(gemm.forward(p.mode, p.shape, {p.y.data(), in.w}, p.y.data(), stream()),
                   "y cannot take the place of x");
    EXPECT_REFUSAL(backward(p.mode, p.shape, {p.dx.data()}), "the gradient of w is null");
    EXPECT_REFUSAL(backward(Mode::all_reduce, p.shape, {p.dx.data(), p.dw.data()}),
                   "only all_gather and reduce_scatter");
    EXPECT_REFUSAL(backward(p.mode, {1, tp, 8, 16 * tp}, {p.dx.data(), p.dw.data()}),
                   "the workspace has");
    if (tp == 1) return;
    EXPECT_REFUSAL(gemm.forward(p.mode, {1, tp + 1, 8, 8 * tp}, in, p.y.data(), stream()),
                   "does not divide");
  });
}

TEST(CollectiveGemmBadCalls, TheBlockRefusesThemBeforeAnyLaunch) {
  const Place place(1);
  BlockProblem p({1, place.size.tensor, 8, 8 * place.size.tensor}, place, {});
  auto without_w2 = p.parameters();
  without_w2.w2 = nullptr;

  expect_no_launch([&] {
    EXPECT_REFUSAL(MlpBlock(p.gemm, p.shape, {}), "the workspace has 0 bytes");
    EXPECT_REFUSAL(p.block.forward(p.x.data(), without_w2, p.y.data(), stream()), "w2 is null");
    EXPECT_REFUSAL(p.block.forward(p.y.data(), p.parameters(), p.y.data(), stream()),
                   "y cannot take the place of x");
    EXPECT_REFUSAL(
        p.block.backward(p.x.data(), p.parameters(), p.dy.data(), p.dx.data() + 1, {}, stream()),
        "dx must be aligned to 16 bytes");
    EXPECT_THAT(refusal_of<std::logic_error>([&] { p.backward(); }),
                testing::HasSubstr("needs the activations of a forward"));
  });
}

}  // namespace
}  // namespace collective_gemm_test
