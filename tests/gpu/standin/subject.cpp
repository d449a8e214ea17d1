// What only the stand-in runtime can show. standin_gpu_tests runs it, with several_gpus_test.cpp.
// Each Fault and Aborted test misbehaves on rank 2.

#include <cstdlib>
#include <fstream>
#include <memory>
#include <muster/nccl.hpp>

#include "tests/gpu/standin/cupti.hpp"
#include "tests/gpu/standin/nccl.hpp"

namespace {

using muster::Mode;
using standin::launch;
using namespace std::chrono_literals;

bool culprit() { return muster::world().rank() == 2; }

cudaError_t does_nothing() { return cudaSuccess; }
cudaError_t faults() { return cudaErrorIllegalAddress; }

/// A rank's GPUs are those that docs/api.md gives it.
void expect_no_call_on_a_peers_gpu() {
  int count = 0;
  cudaGetDeviceCount(&count);
  std::vector<int> own;
  for (int index = std::stoi(std::getenv("LOCAL_RANK")); index < count;
       index += std::stoi(std::getenv("LOCAL_WORLD_SIZE")))
    own.push_back(index);
  EXPECT_THAT(standin::calls_outside(own), testing::IsEmpty());
}

class EveryCall : public testing::Environment {
  void TearDown() override { expect_no_call_on_a_peers_gpu(); }
};
const auto* const every_call = testing::AddGlobalTestEnvironment(new EveryCall);

MUSTER_NEEDS(Timer).gpu();
MUSTER_NEEDS(Timer, UsesTheChosenGpu).gpus_per_rank(2);

TEST(Timer, GivesTheSlowestRanksTimeInEveryMode) {
  const auto work = [](cudaStream_t stream) {
    MUSTER_CUDA_CHECK(launch(stream, does_nothing, 10 * (muster::world().rank() + 1)));
  };
  for (const Mode mode : {Mode::cold, Mode::hot, Mode::graph}) {
    const auto name = "mode " + std::to_string(static_cast<int>(mode));
    EXPECT_NEAR(muster::measure(name, work, {.mode = mode, .max_time = 0s}).median.count() * 1e6,
                10 * muster::world().size(), 0.01);
  }
}

/// The old build's samples would hold more calls, so it must capture its graph again.
TEST(Timer, IsATenthFasterInTheOldBuild) {
  const bool is_old = std::getenv("IS_OLD") != nullptr;
  const double factor = is_old ? 10 : 11;
  const auto work = [=](cudaStream_t stream) {
    MUSTER_CUDA_CHECK(launch(stream, does_nothing, factor * (muster::world().rank() + 1)));
    standin::trace_kernel("_Z4gemmPf", 132, is_old ? 96 : 168, 10);
    for (int extra = 0; extra < (is_old ? 0 : 2); ++extra) standin::trace_kernel("pad", 1, 16, 0.5);
  };
  muster::measure("cold", work, {.max_time = 0s});
  muster::measure("graph", work, {.mode = Mode::graph, .max_time = 0s});
  EXPECT_THAT(muster::compare({"hot", work}, {"twin", work}, {.mode = Mode::hot, .max_time = 0s}),
              muster::IsNoSlowerThan(1.01));
}

TEST(Timer, UsesTheChosenGpu) {
  muster::device(1);
  const auto work = [](cudaStream_t stream) {
    MUSTER_CUDA_CHECK(launch(stream, does_nothing, 40));
  };
  // The last device has the fastest memory, and is the last rank's second.
  const double peak = 2 * (2e6 * muster::world().size()) * 4096 / 8;
  const auto measured = muster::measure("work", work, {.bytes = 40e-6 * peak / 4, .max_time = 0s});
  EXPECT_NEAR(measured.share_of_peak_bandwidth, 0.25, 1e-4);
}

MUSTER_NEEDS(Comm).gpus_per_rank(2).fresh_process();

TEST(Comm, IsOnTheFirstGpuAndLeavesTheChoice) {
  const int second = muster::device(1);
  int found = -1;
  MUSTER_NCCL_CHECK(ncclCommCuDevice(muster::comm(), &found));
  int current = -1;
  MUSTER_CUDA_CHECK(cudaGetDevice(&current));
  EXPECT_EQ(current, second);
  EXPECT_EQ(found, muster::device());
}

MUSTER_NEEDS(Fault).gpus_per_rank(2);

TEST(Fault, OnTheSecondGpu) {
  muster::device(1);
  if (culprit()) launch(nullptr, faults);
  muster::device();
}

TEST(Fault, OnTheFirstGpu) {
  if (culprit()) launch(nullptr, faults);
  muster::device(1);
}

TEST(Fault, OnAPeersGpu) {
  if (!culprit()) return;
  MUSTER_CUDA_CHECK(cudaSetDevice(0));
  launch(nullptr, faults);
  muster::device();
}

TEST(Fault, LaunchOnAnotherGpusStream) {
  cudaStream_t first = muster::stream();
  muster::device(1);
  if (culprit()) launch(first, does_nothing);
}

TEST(Fault, PastTheEndOnTheSecondGpu) {
  muster::device(1);
  muster::Buffer<float> values(4);
  if (culprit()) MUSTER_CUDA_CHECK(cudaMemsetAsync(values.data() + 4, 0, 4, muster::stream()));
  muster::device();
}

class Aborted : public muster::NcclTest {
 protected:
  /// Only a rank that was released gets here: one that hangs is killed.
  void TearDown() override {
    if (!culprit()) expect_no_call_on_a_peers_gpu();
    std::ofstream(std::getenv("SCRATCH") + ("/torn_down" + std::to_string(muster::world().rank())));
  }

  static void lose_a_peer(ncclComm_t comm, cudaStream_t stream) {
    launch(stream, culprit() ? faults : standin::stuck_collective(comm));
  }

  static void measure_in_a_graph(ncclComm_t comm) {
    const auto work = [comm, calls = 0](cudaStream_t stream) mutable {
      if (++calls > 1) lose_a_peer(comm, stream);  // the second call is the captured one
    };
    muster::measure("sum", work, {.mode = Mode::graph});
  }
};
MUSTER_NEEDS(Aborted).nccl();

TEST_F(Aborted, BehindTheTimersGraph) { measure_in_a_graph(muster::comm()); }

TEST_F(Aborted, OwnCommunicatorBehindTheTimersGraph) {
  ncclComm_t own = nullptr;
  MUSTER_NCCL_CHECK(ncclCommInitRank(&own, muster::world().size(), {}, muster::world().rank()));
  const auto guard = muster::on_abort([own] { ncclCommAbort(own); });
  measure_in_a_graph(own);
}

TEST_F(Aborted, BehindTheTestsGraph) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamBeginCapture(muster::stream(), cudaStreamCaptureModeThreadLocal));
  lose_a_peer(muster::comm(), muster::stream());
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(muster::stream(), &graph));
  const std::shared_ptr<CUgraph_st> captured(graph, cudaGraphDestroy);
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  const std::shared_ptr<CUgraphExec_st> held(replay, cudaGraphExecDestroy);
  MUSTER_CUDA_CHECK(cudaGraphLaunch(replay, muster::stream()));
  muster::synchronize();
}

}  // namespace
