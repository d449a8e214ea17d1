// Each Lucky test reaches the GPU in a way of its own. The Sound ones could notice the shaker.

#undef NDEBUG

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <muster/trace.hpp>

#include "tests/gpu/shake/luck.cuh"

namespace {

class Lucky : public WithLuck {};
class Sound : public WithLuck {};
MUSTER_NEEDS_MATCHING("Lucky.*:Sound.*").gpu().max_ranks(1);

__global__ void set_late(float* out, float value) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  for (const long long began = clock64(); clock64() - began < 100'000;) {
  }
  out[threadIdx.x] = value;
}

__global__ void doubled_early(const float* in, float* out, bool waits) {
#if __CUDA_ARCH__ >= 900
  if (waits) cudaGridDependencySynchronize();
#endif
  out[threadIdx.x] = 2 * static_cast<const volatile float*>(in)[threadIdx.x];
}

__global__ void peek(const volatile float* in, int at) { static_cast<void>(in[at]); }

/// Each block gives how many had arrived when it went on.
__global__ void meet(float* arrived, float* out) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  while (*static_cast<volatile float*>(arrived) < gridDim.x) {
  }
  out[blockIdx.x] = *static_cast<volatile float*>(arrived);
}

/// Each block waits for the one that started before it, which is sound.
__global__ void take_turns(unsigned* tickets, float* out) {
  if (threadIdx.x != 0) return;
  const unsigned own = atomicAdd(&tickets[0], 1);
  while (*static_cast<volatile unsigned*>(&tickets[1]) < own) {
  }
  out[blockIdx.x] = 1;
  atomicAdd(&tickets[1], 1);
}

/// Each load waits for the one before it. The table fits the L1 cache, until that has to give way
/// to shared memory.
__global__ void follow(const int* next, int steps, float* out) {
  int at = 0;
  for (int step = 0; step < steps; ++step) at = next[at];
  out[blockIdx.x] = static_cast<float>(at);
}

__global__ void set_from_the_stack(float* out, int at) {
  volatile float values[1024];
  for (int i = 0; i < 1024; ++i) values[i] = out[blockIdx.x] + static_cast<float>(i);
  out[blockIdx.x] = values[at];
}

__global__ void set_or_print(float* out, bool prints) {
  if (prints) printf("block %u\n", blockIdx.x);
  out[blockIdx.x] = 1;
}

__global__ void set_or_assert(float* out, bool fails) {
  assert(!fails);
  out[blockIdx.x] = 1;
}

__global__ void set_or_allocate(float* out, bool allocates) {
  out[blockIdx.x] = allocates ? static_cast<float>(reinterpret_cast<std::size_t>(malloc(4))) : 1;
}

__global__ void wait_for(const volatile int* is_open) {
  while (*is_open == 0) {
  }
}

TEST_F(Lucky, MissesAWaitForThePerThreadStream) {
  Floats x = all(0), y = all(0);
  set_to<<<1, width, 0, cudaStreamPerThread>>>(x.data(), 1);
  dawdle();
  if (is_mended) order(cudaStreamPerThread, first);
  doubled<<<1, width, 0, first>>>(x.data(), y.data());
  expect_all(y, 2);
}

TEST_F(Lucky, MissesAWaitForACopyOfRows) {
  Floats x = all(0), y = all(0), ones = all(1);
  constexpr std::size_t row = width / 4 * sizeof(float);
  MUSTER_CUDA_CHECK(
      cudaMemcpy2DAsync(x.data(), row, ones.data(), row, row, 4, cudaMemcpyDeviceToDevice, second));
  dawdle();
  if (is_mended) order(second, first);
  doubled<<<1, width, 0, first>>>(x.data(), y.data());
  expect_all(y, 2);
}

// So busy a stream gets delays of 1 ms, and the host wins by more than one of them.
TEST_F(Lucky, MissesAWaitForABusyStream) {
  Floats x = all(0), y = all(0);
  const auto keep_busy = [&] {
    for (int turn = 0; turn < 50; ++turn) {
      for (cudaStream_t stream : {first, second}) spin<<<1, 1, 0, stream>>>(1);
    }
  };
  keep_busy();
  set_to<<<1, width, 0, first>>>(x.data(), 1);
  for (int turn = 0; turn < 3; ++turn) dawdle();
  if (is_mended) order(first, second);
  doubled<<<1, width, 0, second>>>(x.data(), y.data());
  keep_busy();
  expect_all(y, 2);
}

MUSTER_NEEDS(Lucky, DependentLaunchDoesNotWait).min_compute(9, 0);
TEST_F(Lucky, DependentLaunchDoesNotWait) {
  Floats x = all(0), y = all(0);
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, width, 0, first, &early, 1};
  set_late<<<1, width, 0, first>>>(x.data(), 1);
  dawdle();
  MUSTER_CUDA_CHECK(cudaLaunchKernelEx(&config, doubled_early, x.data(), y.data(), is_mended));
  expect_all(y, 2);
}

class LuckyGrid : public WithLuck {
 protected:
  void meet_in(int blocks, int threads) {
    Floats arrived = all(0, 1), seen = all(0, blocks);
    float* pointers[] = {arrived.data(), seen.data()};
    void* arguments[] = {&pointers[0], &pointers[1]};
    const void* kernel = reinterpret_cast<const void*>(meet);
    MUSTER_CUDA_CHECK(
        is_mended ? cudaLaunchCooperativeKernel(kernel, blocks, threads, arguments, 0, first)
                  : cudaLaunchKernel(kernel, blocks, threads, arguments, 0, first));
    expect_all(seen, blocks);
  }
};
MUSTER_NEEDS(LuckyGrid).min_compute(8, 0).max_ranks(1);

TEST_F(LuckyGrid, TwoBlocksMeet) { meet_in(2, 32); }
TEST_F(LuckyGrid, AWholeWaveMeets) { meet_in(4 * multiprocessors(), 256); }

TEST_F(Lucky, ReadsPastABuffer) {
  const Floats x = all(1);
  peek<<<1, 1, 0, muster::stream()>>>(x.data(), is_mended ? width - 1 : width);
  expect_all(x, 1);
}

TEST_F(Lucky, WritesPastMemoryOfAPool) {
  Floats y = all(0, 3);
  float* x = nullptr;
  MUSTER_CUDA_CHECK(cudaMallocAsync(&x, 3 * sizeof(float), first));
  set_to<<<1, is_mended ? 3 : 4, 0, first>>>(x, 1);
  doubled<<<1, 3, 0, first>>>(x, y.data());
  MUSTER_CUDA_CHECK(cudaFreeAsync(x, first));
  expect_all(y, 2);
}

TEST_F(Lucky, ReadsMemoryThatItGaveBackToAPool) {
  Floats y = all(0);
  float* x = nullptr;
  MUSTER_CUDA_CHECK(cudaMallocAsync(&x, width * sizeof(float), first));
  set_to<<<1, width, 0, first>>>(x, 1);
  if (!is_mended) MUSTER_CUDA_CHECK(cudaFreeAsync(x, first));
  doubled<<<1, width, 0, first>>>(x, y.data());
  if (is_mended) MUSTER_CUDA_CHECK(cudaFreeAsync(x, first));
  expect_all(y, 2);
}

TEST_F(Lucky, TakesManagedMemoryForZero) {
  Floats y = all(1);
  float* x = nullptr;
  MUSTER_CUDA_CHECK(cudaMallocManaged(&x, 8 << 20));
  if (is_mended) std::fill_n(x, width, 0);
  doubled<<<1, width, 0, first>>>(x, y.data());
  expect_all(y, 0);
  MUSTER_CUDA_CHECK(cudaFree(x));
}

TEST_F(Sound, TracesItsKernels) {
  Floats x = all(0);
  const muster::Trace seen = muster::trace([&] { set_to<<<1, width, 0, first>>>(x.data(), 1); });
  EXPECT_THAT(seen.kernels, testing::SizeIs(1));
  expect_all(x, 1);
}

TEST_F(Sound, BlocksOfAnySizeTakeTurns) {
  for (const auto preferred : {cudaFuncCachePreferNone, cudaFuncCachePreferL1}) {
    MUSTER_CUDA_CHECK(cudaFuncSetCacheConfig(take_turns, preferred));
    for (const int blocks : {2, 7, multiprocessors(), 2 * multiprocessors(), 1000}) {
      for (const auto& [threads, shared] : {std::pair{32, 0}, {1024, 100}, {128, 48 << 10}}) {
        muster::Buffer<unsigned> tickets(std::vector<unsigned>(2));
        Floats done = all(0, blocks);
        take_turns<<<blocks, threads, shared, first>>>(tickets.data(), done.data());
        expect_all(done, 1);
      }
    }
  }
}

TEST_F(Sound, NeedsItsCache) {
  constexpr int lines = 768, line = 32, laps = 20'000;
  std::vector<int> next(lines * line);
  for (int at = 0; at < lines * line; ++at) next[at] = (at + line) % (lines * line);
  const muster::Buffer<int> table(next);
  Floats ends = all(1, multiprocessors());
  follow<<<multiprocessors(), 1, 0, first>>>(table.data(), laps * lines, ends.data());
  expect_all(ends, 0);
}

TEST_F(Sound, GrowsItsStack) {
  Floats y = all(0, multiprocessors());
  set_from_the_stack<<<multiprocessors(), 1, 0, first>>>(y.data(), 7);
  expect_all(y, 7);
  cudaFuncAttributes attributes{};
  MUSTER_CUDA_CHECK(cudaFuncGetAttributes(&attributes, set_from_the_stack));
  EXPECT_GE(attributes.localSizeBytes, 4096U) << "the compiler has done without the array";
}

TEST_F(Sound, MayPrintAssertAndAllocate) {
  for (const auto kernel : {set_or_print, set_or_assert, set_or_allocate}) {
    Floats y = all(0, multiprocessors());
    kernel<<<multiprocessors(), 1, 0, first>>>(y.data(), false);
    expect_all(y, 1);
  }
}

TEST_F(Sound, HoldsOneStreamBack) {
  Floats x = all(0), y = all(0);
  int* is_open = nullptr;
  MUSTER_CUDA_CHECK(cudaMallocHost(&is_open, sizeof(int)));
  *is_open = 0;
  set_to<<<1, width, 0, first>>>(x.data(), 0);  // a kernel's loading may wait for the GPU
  wait_for<<<1, 1, 0, first>>>(is_open);
  set_to<<<2, width, 0, first>>>(x.data(), 1);
  set_to<<<2, width, 0, second>>>(y.data(), 1);
  MUSTER_CUDA_CHECK(cudaStreamSynchronize(second));
  *static_cast<volatile int*>(is_open) = 1;
  expect_all(x, 1);
  expect_all(y, 1);
  MUSTER_CUDA_CHECK(cudaFreeHost(is_open));
}

TEST_F(Sound, Measures) {
  const auto work = [](cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(1000); };
  EXPECT_LT(muster::measure("spin", work).median, std::chrono::milliseconds(1));
}

}  // namespace
