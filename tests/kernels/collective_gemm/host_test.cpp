// What needs no GPU: shapes, refusals, and the reference itself.

#include <numeric>

#include "kernels/collective_gemm/mlp_block.hpp"
#include "tests/kernels/collective_gemm/finite_differences.hpp"
#include "tests/kernels/collective_gemm/mesh.hpp"
#include "tests/kernels/collective_gemm/refusal.hpp"

namespace collective_gemm_test {
namespace {

using muster::IsClose;
using muster::IsExactly;
using reference::Matrix;
using reference::on_host;
using Doubles = std::vector<double>;

MUSTER_NEEDS(CollectiveGemmShapes).max_ranks(1);

TEST(CollectiveGemmShapes, EachModeDividesItsOwnAxes) {
  const auto sizes = [](Mode mode, const Shape& whole) {
    const Shape local = local_shape(mode, whole, {.data = 2, .tensor = 4});
    return std::vector{local.batch, local.sequence, local.inputs, local.outputs};
  };
  EXPECT_THAT(sizes(Mode::all_gather, {6, 8, 5, 12}), IsExactly(std::vector{3, 8, 5, 3}));
  EXPECT_THAT(sizes(Mode::reduce_scatter, {6, 8, 12, 5}), IsExactly(std::vector{3, 8, 3, 5}));
  EXPECT_THAT(sizes(Mode::all_reduce, {6, 7, 12, 5}), IsExactly(std::vector{3, 7, 3, 5}));
}

TEST(CollectiveGemmShapes, ChunksCoverTheRowsEvenly) {
  for (int rows = 1; rows < 40; ++rows) {
    for (int wanted = 1; wanted < 10; ++wanted) {
      const std::vector<Chunk> chunks = chunks_of(rows, wanted);
      const int count = std::min(rows, wanted);
      ASSERT_EQ(std::ssize(chunks), count);
      std::int64_t end = 0;
      for (const Chunk chunk : chunks) {
        ASSERT_EQ(chunk.begin, end);
        ASSERT_TRUE(chunk.rows == rows / count || chunk.rows == rows / count + 1) << chunk.rows;
        end += chunk.rows;
      }
      ASSERT_EQ(end, rows);
    }
  }
}

TEST(CollectiveGemmShapes, ThoseThatDoNotFitTheMeshAreRefused) {
  const MeshSize mesh{.data = 2, .tensor = 4};
  EXPECT_REFUSAL(
      workspace_bytes(Mode::all_gather, {2, 10, 8, 8}, mesh),
      "sequence is 10, which does not divide among 4 tensor-parallel ranks; pad it to 12");
  EXPECT_REFUSAL(workspace_bytes(Mode::all_gather, {3, 8, 8, 8}, mesh), "2 data-parallel ranks");
  EXPECT_REFUSAL(workspace_bytes(Mode::all_gather, {2, 8, 8, 9}, mesh), "outputs is 9");
  EXPECT_REFUSAL(workspace_bytes(Mode::all_reduce, {2, 8, 9, 8}, mesh), "inputs is 9");
  EXPECT_REFUSAL(workspace_bytes(Mode::all_reduce, {2, 0, 8, 8}, mesh), "sequence is 0");
  EXPECT_REFUSAL(workspace_bytes(Mode::all_reduce, {2, 8, 8, -8}, mesh), "outputs is -8");
  EXPECT_REFUSAL(workspace_bytes(Mode::all_reduce, {1 << 20, 1 << 20, 8, 8}, mesh),
                 "batch × sequence");
  EXPECT_REFUSAL(workspace_bytes(Mode::reduce_scatter, {2, 1 << 20, 8, 4096}, mesh), "in bytes");
  EXPECT_REFUSAL(workspace_bytes(Mode::all_gather, {2, 8, 8, 8}, {.tensor = 0}), "size is 0");
  EXPECT_REFUSAL(MlpBlock::workspace_bytes({2, 8, 12, 8}, mesh), "needs a multiple of 8");
}

TEST(CollectiveGemmShapes, TheLayersRefuseWhatTheyCannotTake) {
  alignas(256) static std::array<bf16, 16> memory;
  bf16* const good = memory.data();
  RowStatistics statistics{};
  float sum = 0;
  const auto norm = [&](const Norm& which, const bf16* x) {
    norm_forward(which, x, good, nullptr, good, &statistics, nullptr);
  };
  EXPECT_REFUSAL(norm({.rows = 1, .hidden = 16392}, good), "hidden is 16392");
  EXPECT_REFUSAL(norm({.rows = 0, .hidden = 8}, good), "rows is 0");
  EXPECT_REFUSAL(norm({.rows = 1, .hidden = 8, .epsilon = NAN}, good), "epsilon");
  EXPECT_REFUSAL(norm({.rows = 1, .hidden = 8}, good + 4), "x must be aligned to 16 bytes");
  EXPECT_REFUSAL(norm({.rows = 1, .hidden = 8}, nullptr), "x is null");
  EXPECT_REFUSAL(gelu_forward(good, good + 1, 8, nullptr), "y must be aligned");
  EXPECT_REFUSAL(gelu_backward(good, good, good, -1, nullptr), "the count is -1");
  EXPECT_REFUSAL(column_sums(good, 1, 1, &sum, {}, nullptr), "has 0 bytes, but this shape needs 4");
  EXPECT_REFUSAL(
      column_sums(good, 1, 1, &sum, {reinterpret_cast<std::byte*>(good + 8), 4}, nullptr),
      "the workspace must be aligned to 256 bytes");
}

TEST(CollectiveGemmShapes, MatmulRefusesStridesThatOverlap) {
  using kernels::resolved;
  EXPECT_EQ(
      resolved(resolved({.m = 2, .n = 3, .k = 4, .stride_b = kernels::Matmul::shared})).stride_b,
      kernels::Matmul::shared);
  EXPECT_REFUSAL(resolved({.m = 2, .n = 3, .k = 0}), "k must be positive");
  EXPECT_REFUSAL(resolved({.m = 2, .n = 3, .k = 4, .lda = 3}), "lda is 3, but a row has 4");
  EXPECT_REFUSAL(resolved({.m = 2, .n = 3, .k = 4, .transpose_b = true, .ldb = 3}), "ldb is 3");
  EXPECT_REFUSAL(resolved({.m = 2, .n = 3, .k = 4, .batches = 2, .stride_c = 5}), "would overlap");
  EXPECT_REFUSAL(resolved({.m = 2, .n = 3, .k = 4, .stride_a = -2}), "stride_a is negative");
}

MUSTER_NEEDS(CollectiveGemmReference).max_ranks(1);

Doubles values_of(const Matrix& m) { return {m.values, m.values + m.size()}; }

Matrix random(std::int64_t rows, std::int64_t columns, double mean = 0, double deviation = 1) {
  return on_host(muster::random_vector<double>(rows * columns, muster::normal(mean, deviation)),
                 rows, columns);
}

reference::Block random_block(bool centred, int hidden, int inner, int ranks) {
  return {.norm = {centred, 1e-5, random(1, hidden, 1, 0.3), random(1, hidden, 0, 0.5)},
          .w1 = random(hidden, inner, 0, 1 / std::sqrt(hidden)),
          .b1 = random(1, inner, 0, 0.5),
          .w2 = random(inner, hidden, 0, 1 / std::sqrt(inner)),
          .b2 = random(1, hidden, 0, 0.5),
          .ranks = ranks};
}

std::vector<Matrix> all_of(const reference::Block::Gradients& g) {
  return {g.norm.x, g.norm.gamma, g.norm.beta, g.w1, g.b1, g.w2, g.b2};
}

TEST(CollectiveGemmReference, GivesKnownValues) {
  const Matrix x = on_host({1, 7, -2, 2}, 2, 2);
  const Matrix w = on_host({1, 0, 2, 0, 1, 3}, 2, 3);
  EXPECT_THAT(values_of(reference::linear(x, w, on_host({10, 20, 30}, 1, 3), 2)),
              IsExactly(Doubles{11, 27, 53, 8, 22, 32}));

  const Matrix gamma = on_host({2, 3}, 1, 2);
  EXPECT_THAT(values_of(reference::Norm{false, 0, gamma}.forward(x)),
              IsClose(Doubles{0.4, 4.2, -2, 3}));
  EXPECT_THAT(values_of(reference::Norm{true, 0, gamma, on_host({1, 0}, 1, 2)}.forward(x)),
              IsClose(Doubles{-1, 3, -1, 3}));
  EXPECT_THAT(values_of(reference::gelu(on_host({0, 1, -2}, 1, 3))),
              IsClose(Doubles{0, 0.8413447460685429, -2 * 0.022750131948179195}));

  Doubles counting(16);
  std::iota(counting.begin(), counting.end(), 0);
  const Matrix whole = on_host(counting, 8, 2);
  EXPECT_THAT(values_of(reference::part(whole, 2, {.rows = {1, 2}, .columns = {1, 2}})),
              IsExactly(Doubles{5, 7, 13, 15}));
  EXPECT_THAT(values_of(reference::part(whole, 2, {.batch = {1, 2}, .rows = {0, 4}})),
              IsExactly(Doubles{8, 9}));
  EXPECT_REFUSAL(reference::linear(w, x, std::nullopt, 1), "[2, 2] in place of [3, 2]");
}

TEST(CollectiveGemmReference, GradientsMatchFiniteDifferences) {
  for (const bool centred : {false, true}) {
    const reference::Block block = random_block(centred, 8, 12, 2);
    const Matrix x = random(5, 8, 1, 2);
    const Matrix dy = random(5, 8);

    const auto derived = all_of(block.backward(x, dy));
    const auto measured = all_of(finite_differences(block, x, dy));

    for (std::size_t i = 0; i < derived.size(); ++i) {
      EXPECT_THAT(values_of(derived[i]), IsClose(values_of(measured[i])).absolute(1e-7)) << i;
    }
  }
}

// An allowance that grew to the size of the values would let anything pass. Leaving out one rank of
// 8 changes a sum by over a third of its size, and must stand out after all the block's roundings.
TEST(CollectiveGemmReference, AllowancesStayFarBelowOneRanksShare) {
  const reference::Block block = random_block(true, 64, 256, 8);
  const Matrix x = random(64, 64, 1, 2);
  auto results = all_of(block.backward(x, random(64, 64)));
  results.push_back(block.forward(x));

  for (const Matrix& m : results) {
    const double allowed =
        std::inner_product(m.allowances, m.allowances + m.size(), m.allowances, 0.0);
    const double size = std::inner_product(m.values, m.values + m.size(), m.values, 0.0);
    EXPECT_LT(std::sqrt(allowed / size), 1 / std::sqrt(8) / 2);
  }
}

}  // namespace
}  // namespace collective_gemm_test
