// The collective GEMM and the block, over every mesh. Shapes grow with the tensor-parallel size, so
// that any world size divides them. Every rank checks its own shards.

#include <tuple>

#include "tests/kernels/collective_gemm/block_problem.hpp"
#include "tests/kernels/collective_gemm/finite_differences.hpp"
#include "tests/kernels/collective_gemm/linear_problem.hpp"

namespace collective_gemm_test {
namespace {

using testing::Combine;
using testing::Values;

constexpr Schedule overlapped{.chunks = 3};
constexpr Schedule plain = Schedule::plain();

MUSTER_NEEDS_MATCHING("CollectiveGemm*/*dp2*").ranks_multiple_of(2);

/// A mode, the number of data-parallel replicas, and a schedule.
using Setting = std::tuple<Mode, int, Schedule>;

class CollectiveGemm : public muster::GpuTest, public testing::WithParamInterface<Setting> {
 protected:
  void check(const Shape& shape) const {
    LinearProblem problem(mode, shape, place);
    MeshGemm gemm(place.mesh(), schedule, problem.workspace);

    problem.forward(gemm);
    problem.expect_right_output();

    if (mode == Mode::all_reduce) return;
    problem.workspace.poison();
    problem.backward(gemm);
    problem.expect_right_gradients();
  }

  const Mode mode = std::get<0>(GetParam());
  const Place place{std::get<1>(GetParam())};
  const Schedule schedule = std::get<2>(GetParam());
  const std::int64_t dp = place.size.data;
  const std::int64_t tp = place.size.tensor;
};
MUSTER_NEEDS(CollectiveGemm).min_compute(8, 0);

TEST_P(CollectiveGemm, Small) {
  check({.batch = 2 * dp, .sequence = 48 * tp, .inputs = 64 * tp, .outputs = 128 * tp});
}

// The chunks are unequal, and rows start at every alignment.
TEST_P(CollectiveGemm, Ragged) {
  check({.batch = 3 * dp, .sequence = 37 * tp, .inputs = 29 * tp, .outputs = 67 * tp});
}

const auto modes = Values(Mode::all_gather, Mode::reduce_scatter, Mode::all_reduce);

std::string setting_name(const testing::TestParamInfo<Setting>& info) {
  const auto& [mode, replicas, schedule] = info.param;
  return name_of(mode) + "_" + name_of(replicas, schedule);
}

INSTANTIATE_TEST_SUITE_P(, CollectiveGemm, Combine(modes, Values(1, 2), Values(plain, overlapped)),
                         setting_name);

class CollectiveGemmEdges : public CollectiveGemm {};
MUSTER_NEEDS(CollectiveGemmEdges).min_compute(8, 0);

TEST_P(CollectiveGemmEdges, OneRowForEachRank) {
  check({.batch = dp, .sequence = tp, .inputs = 5 * tp, .outputs = 7 * tp});
}

// Each sequence is a call of its own in a chunk's NCCL group.
TEST_P(CollectiveGemmEdges, ManyShortSequences) {
  check({.batch = 100, .sequence = 2 * tp, .inputs = 5 * tp, .outputs = 7 * tp});
}

TEST_P(CollectiveGemmEdges, FewerRowsThanChunksAndNoBias) {
  LinearProblem problem(mode, {dp, 2 * tp, 24 * tp, 40 * tp}, place);
  MeshGemm gemm(place.mesh(), schedule, problem.workspace);
  const Operands operands{.x = problem.x.data(), .w = problem.w.data()};

  gemm.forward(mode, problem.shape, operands, problem.y.data(), stream());
  problem.expect_right_output(false);

  if (mode == Mode::all_reduce) return;
  gemm.backward(mode, problem.shape, operands, problem.dy.data(),
                {.x = problem.dx.data(), .w = problem.dw.data()}, stream());
  problem.expect_right_gradients(false);
}

INSTANTIATE_TEST_SUITE_P(, CollectiveGemmEdges, Combine(modes, Values(1), Values(overlapped)),
                         setting_name);

class CollectiveGemmFullSize : public CollectiveGemm {
 protected:
  void SetUp() override {
    if (full_size.inputs % tp != 0) GTEST_SKIP() << "4096 does not divide among " << tp << " ranks";
  }
};
MUSTER_NEEDS(CollectiveGemmFullSize).min_compute(8, 0).min_memory_gib(8);

TEST_P(CollectiveGemmFullSize, Matches) { check(full_size); }

INSTANTIATE_TEST_SUITE_P(, CollectiveGemmFullSize, Combine(modes, Values(1, 2), Values(Schedule{})),
                         setting_name);

class CollectiveGemmFullSizeSums : public CollectiveGemmFullSize {};
MUSTER_NEEDS(CollectiveGemmFullSizeSums).min_compute(8, 0).min_memory_gib(8);

// The allowance of a sum over 32768 rows is wider than one row's term. These terms are multiples of
// 2⁻⁷ from 1 to 2, so their sums are exact in f32, in any order.
TEST_P(CollectiveGemmFullSizeSums, CountEveryRowOnce) {
  LinearProblem problem(mode, full_size, place, muster::uniform(1, 1), muster::uniform(1, 2));
  MeshGemm gemm(place.mesh(), schedule, problem.workspace);

  problem.backward(gemm);

  problem.expect_exact_sums();
}

INSTANTIATE_TEST_SUITE_P(, CollectiveGemmFullSizeSums,
                         Combine(Values(Mode::all_gather, Mode::reduce_scatter), Values(1),
                                 Values(Schedule{})),
                         setting_name);

using BlockSetting = std::tuple<NormKind, int, Schedule>;

class CollectiveGemmBlock : public muster::GpuTest,
                            public testing::WithParamInterface<BlockSetting> {};
MUSTER_NEEDS(CollectiveGemmBlock).min_compute(8, 0);

TEST_P(CollectiveGemmBlock, Ragged) {
  const auto [norm, replicas, schedule] = GetParam();
  const Place place(replicas);
  const std::int64_t tp = place.size.tensor;
  BlockProblem problem({2 * replicas, 19 * tp, 136, 53 * tp, norm}, place, schedule);

  problem.forward();
  problem.backward();

  problem.expect_right_output();
  problem.expect_right_gradients();
}

INSTANTIATE_TEST_SUITE_P(, CollectiveGemmBlock,
                         Combine(Values(NormKind::rms, NormKind::layer), Values(1, 2),
                                 Values(plain, overlapped)),
                         [](const auto& info) {
                           return name_of(std::get<0>(info.param)) + "_" +
                                  name_of(std::get<1>(info.param), std::get<2>(info.param));
                         });

/// On two replicas wherever the world has room for both axes.
class CollectiveGemmBlockUse : public muster::GpuTest {
 protected:
  const int ranks = muster::world().size();
  const Place place{ranks > 2 && ranks % 2 == 0 ? 2 : 1};
  const std::int64_t dp = place.size.data;
  const std::int64_t tp = place.size.tensor;
};
MUSTER_NEEDS(CollectiveGemmBlockUse).min_compute(8, 0);

TEST_F(CollectiveGemmBlockUse, GradientsMatchFiniteDifferences) {
  BlockProblem problem({dp, 3 * tp, 16, 5 * tp, NormKind::layer}, place, overlapped);

  problem.forward();
  problem.backward();

  const reference::Block block{
      .norm = {true, problem.shape.epsilon, problem.gamma.on_host(), problem.beta.on_host()},
      .w1 = problem.whole_w1.on_host(),
      .b1 = problem.whole_b1.on_host(),
      .w2 = problem.whole_w2.on_host(),
      .b2 = problem.b2.on_host(),
      .ranks = place.size.tensor};
  problem.expect_gradients(
      finite_differences(block, problem.whole_x.on_host(), problem.whole_dy.on_host()));
}

TEST_F(CollectiveGemmBlockUse, WideAndWithoutBetaOrBiases) {
  BlockProblem problem({dp, 256 * tp, 1024, 512 * tp, NormKind::rms}, place, overlapped, false);

  problem.forward();
  problem.backward();

  problem.expect_right_output();
  problem.expect_right_gradients();
}

// A capture fails unless every use of the side stream is forked from the caller's and joined to it.
// The replays have no order but that of the events, and start from poison.
TEST_F(CollectiveGemmBlockUse, ReplaysFromAGraph) {
  BlockProblem problem({dp, 16 * tp, 64, 32 * tp, NormKind::layer}, place, overlapped);
  cudaGraph_t graph = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal));
  problem.forward();
  problem.backward();
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(stream(), &graph));
  cudaGraphExec_t replay = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));

  for (int round = 0; round < 2; ++round) {
    problem.gemm_workspace.poison();
    problem.workspace.poison();
    problem.y.poison();
    problem.dx.poison();
    MUSTER_CUDA_CHECK(cudaGraphLaunch(replay, stream()));
  }

  problem.expect_right_output();
  problem.expect_right_gradients();
  MUSTER_CUDA_CHECK(cudaGraphExecDestroy(replay));
  MUSTER_CUDA_CHECK(cudaGraphDestroy(graph));
}

}  // namespace
}  // namespace collective_gemm_test
