// Each Fault test misbehaves on rank 2 of 4. gpu_fault_tests runs one between Before and Later.

#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <muster/nccl.hpp>
#include <string>
#include <vector>

#include "tests/gpu/faults/bad_kernels.hpp"

namespace {

constexpr std::size_t count = 1024;

bool culprit() { return muster::world().rank() == 2; }

void leave_mark(const std::string& name) {
  std::ofstream(std::string(std::getenv("SCRATCH")) + "/" + name +
                std::to_string(muster::world().rank()));
}

ncclComm_t own_communicator() {
  ncclUniqueId id{};
  MUSTER_NCCL_CHECK(ncclGetUniqueId(&id));
  ncclComm_t own = nullptr;
  MUSTER_NCCL_CHECK(ncclCommInitRank(&own, muster::world().size(), muster::world().broadcast(id, 0),
                                     muster::world().rank()));
  return own;
}

class Summing : public muster::NcclTest {
 protected:
  void sum(ncclComm_t comm = muster::comm(), std::size_t elements = count,
           ncclDataType_t type = ncclFloat, ncclRedOp_t op = ncclSum) {
    MUSTER_NCCL_CHECK(
        ncclAllReduce(ones.data(), total.data(), elements, type, op, comm, muster::stream()));
  }
  void broadcast(int root) {
    MUSTER_NCCL_CHECK(ncclBroadcast(ones.data(), total.data(), count, ncclFloat, root,
                                    muster::comm(), muster::stream()));
  }
  void check_total() {
    EXPECT_THAT(total, muster::IsExactly(
                           std::vector<float>(count, static_cast<float>(muster::world().size()))));
  }
  void sum_and_check() {
    sum();
    check_total();
  }

  muster::Buffer<float> ones{std::vector<float>(count, 1)};
  muster::Buffer<float> total{count};
};

using Before = Summing;
using Fault = Summing;
using Later = Summing;
MUSTER_NEEDS_MATCHING("Before.*:Fault.*:Later.*").nccl();

TEST_F(Before, Passes) { sum_and_check(); }

TEST_F(Fault, WrongSum) {
  sum();
  if (culprit()) launch_write(total.data(), 77, muster::stream());
  check_total();
}

TEST_F(Fault, IllegalAccessBeforeSum) {
  if (culprit()) {
    launch_write(nullptr, 0, muster::stream());
    muster::synchronize();
  }
  sum_and_check();
}

MUSTER_NEEDS(Fault, EndlessKernel).timeout(4);
TEST_F(Fault, EndlessKernel) {
  if (culprit()) launch_endless(muster::stream());
  muster::synchronize();
}

TEST_F(Fault, WaitsToBeKilled) {
  launch_endless(muster::stream());
  leave_mark("spinning");
  muster::synchronize();
}

TEST_F(Fault, WritesPastTheEnd) {
  if (culprit()) launch_write(total.data(), count, muster::stream());
}

TEST_F(Fault, AssertsBeforeSum) {
  ASSERT_FALSE(culprit()) << "the real cause";
  sum_and_check();
}

TEST_F(Fault, AssertsWhilePeersBlockInCuda) {
  ASSERT_FALSE(culprit()) << "the real cause";
  sum();
  MUSTER_CUDA_CHECK(cudaStreamSynchronize(muster::stream()));
}

TEST_F(Fault, SegfaultsBeforeSum) {
  if (culprit()) std::raise(SIGSEGV);
  sum_and_check();
}

TEST_F(Fault, IsKilledBeforeSum) {
  if (culprit()) std::raise(SIGKILL);
  sum_and_check();
}

TEST_F(Fault, SkipsBeforeSum) {
  if (culprit()) GTEST_SKIP() << "not me";
  sum_and_check();
}

MUSTER_NEEDS(Fault, HangsBeforeSum).timeout(4);
TEST_F(Fault, HangsBeforeSum) {
  while (culprit()) pause();
  sum_and_check();
}

TEST_F(Fault, AssertsBeforeSumOnOwnCommunicator) {
  ncclComm_t own = own_communicator();
  const auto guard = muster::on_abort([own] {
    ncclCommAbort(own);
    if (cudaStreamSynchronize(muster::stream()) == cudaSuccess) leave_mark("aborted");
  });
  sum(own);
  check_total();
  ASSERT_FALSE(culprit()) << "the real cause";
  sum(own);
  muster::synchronize();
}

class InGraph : public Summing {
 protected:
  void TearDown() override { leave_mark("torn_down"); }

  void fault_before_sum(ncclComm_t comm) {
    if (culprit()) launch_write(nullptr, 0, muster::stream());
    sum(comm);
  }

  void measure(ncclComm_t comm) {
    // The second call is the captured one.
    const auto work = [this, comm, calls = 0](cudaStream_t /*stream*/) mutable {
      ++calls == 1 ? sum(comm) : fault_before_sum(comm);
    };
    muster::measure("sum", work, {.mode = muster::Mode::graph});
  }
};
MUSTER_NEEDS(InGraph).nccl();

TEST_F(InGraph, OfTheTimer) { measure(muster::comm()); }

TEST_F(InGraph, OfTheTimerOnOwnCommunicator) {
  ncclComm_t own = own_communicator();
  const auto guard = muster::on_abort([own] { ncclCommAbort(own); });
  measure(own);
}

TEST_F(InGraph, OfTheTest) {
  sum_and_check();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamBeginCapture(muster::stream(), cudaStreamCaptureModeThreadLocal));
  fault_before_sum(muster::comm());
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(muster::stream(), &graph));
  const std::shared_ptr<CUgraph_st> captured(graph, cudaGraphDestroy);
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  const std::shared_ptr<CUgraphExec_st> held(replay, cudaGraphExecDestroy);
  muster::world().barrier();
  MUSTER_CUDA_CHECK(cudaGraphLaunch(replay, muster::stream()));
  muster::synchronize();
}

TEST_F(Fault, MissesSum) {
  if (!culprit()) sum_and_check();
}

TEST_F(Fault, MissesSumAndWaitsInBarrier) {
  if (!culprit()) sum_and_check();
  muster::world().barrier();
}

TEST_F(Fault, SumsOnceMore) {
  sum_and_check();
  if (culprit()) sum();
}

TEST_F(Fault, OtherOperation) {
  for (int call = 1; call < 7; ++call) sum();
  culprit() ? broadcast(0) : sum();
  check_total();
}

TEST_F(Fault, OtherCount) {
  sum(muster::comm(), culprit() ? count / 2 : count);
  check_total();
}

TEST_F(Fault, MissesARing) {
  if (culprit()) return;
  const int rank = muster::world().rank();
  MUSTER_NCCL_CHECK(ncclGroupStart());
  MUSTER_NCCL_CHECK(
      ncclSend(ones.data(), count, ncclFloat, (rank + 1) % 4, muster::comm(), muster::stream()));
  MUSTER_NCCL_CHECK(
      ncclRecv(total.data(), count, ncclFloat, (rank + 3) % 4, muster::comm(), muster::stream()));
  MUSTER_NCCL_CHECK(ncclGroupEnd());
  muster::synchronize();
}

TEST_F(Fault, OtherType) {
  sum(muster::comm(), count, culprit() ? ncclInt32 : ncclFloat);
  check_total();
}

TEST_F(Fault, OtherReduction) {
  sum(muster::comm(), count, ncclFloat, culprit() ? ncclMax : ncclSum);
  check_total();
}

TEST_F(Fault, OtherRoot) {
  broadcast(culprit() ? 1 : 0);
  muster::synchronize();
}

TEST_F(Fault, OtherCountOnSplit) {
  sum(muster::split_comm(muster::world().rank() == 0 ? 0 : 1, 0), culprit() ? count / 2 : count);
  muster::synchronize();
}

TEST_F(Fault, OtherCountInPlugin) {
  const auto path =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "libgpu_fault_plugin.so";
  void* plugin = dlopen(path.c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  using Sum = ncclResult_t (*)(float*, size_t, ncclComm_t, cudaStream_t);
  const auto plugin_sum = reinterpret_cast<Sum>(dlsym(plugin, "plugin_sum"));
  MUSTER_NCCL_CHECK(
      plugin_sum(ones.data(), culprit() ? count / 2 : count, muster::comm(), muster::stream()));
  muster::synchronize();
}

// These have no buffers, so that nothing but the end of the test waits for the GPU.
MUSTER_NEEDS(Unwaited).gpu();

TEST(Unwaited, IllegalAccess) {
  if (culprit()) launch_write(nullptr, 0, muster::stream());
}

TEST(Unwaited, IllegalAccessOnOwnStream) {
  cudaStream_t own = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
  if (culprit()) launch_write(nullptr, 0, own);
}

MUSTER_NEEDS(Unwaited, EndlessKernel).timeout(4);
TEST(Unwaited, EndlessKernel) {
  if (culprit()) launch_endless(muster::stream());
}

TEST(Unwaited, TooManyThreads) {
  if (culprit()) launch_oversized(2048, 0, muster::stream());
}

TEST(Unwaited, TooMuchSharedMemory) {
  if (culprit()) launch_oversized(1, 1 << 20, muster::stream());
}

TEST(Unwaited, FailedCall) {
  if (culprit()) MUSTER_CUDA_CHECK(cudaSetDevice(99));
}

TEST_F(Later, Passes) {
  // An error that the test has seen is no fault.
  EXPECT_THROW(MUSTER_CUDA_CHECK(cudaMemset(nullptr, 0, 1)), muster::GpuError);
  sum_and_check();
}

}  // namespace
