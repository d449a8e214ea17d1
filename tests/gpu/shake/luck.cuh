#pragma once

// For tests with a bug that an ordinary run does not show, unless MENDED is set.

#include <chrono>
#include <cstdlib>
#include <muster/cuda.hpp>
#include <thread>
#include <vector>

inline int multiprocessors() {
  int count = 0;
  MUSTER_CUDA_CHECK(
      cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, muster::device()));
  return count;
}

class WithLuck : public testing::Test {
 protected:
  static constexpr int width = 256;
  using Floats = muster::Buffer<float>;

  WithLuck() {
    for (cudaStream_t* stream : {&first, &second})
      MUSTER_CUDA_CHECK(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
    MUSTER_CUDA_CHECK(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
  }
  ~WithLuck() override {
    for (void* memory : allocated_) cudaFree(memory);
    cudaEventDestroy(event_);
    for (cudaStream_t stream : {first, second}) cudaStreamDestroy(stream);
  }

  static Floats all(float value, int count = width) {
    return Floats(std::vector<float>(count, value));
  }
  float* allocate(int count) {
    MUSTER_CUDA_CHECK(cudaMalloc(&allocated_.emplace_back(), count * sizeof(float)));
    return static_cast<float*>(allocated_.back());
  }
  void order(cudaStream_t earlier, cudaStream_t later) const {
    MUSTER_CUDA_CHECK(cudaEventRecord(event_, earlier));
    MUSTER_CUDA_CHECK(cudaStreamWaitEvent(later, event_));
  }
  /// The luck: the host is slower than the GPU.
  static void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }
  static void expect_all(const Floats& actual, float value) {
    MUSTER_CUDA_CHECK(cudaDeviceSynchronize());
    EXPECT_THAT(actual.to_host(), testing::Each(value));
  }

  const bool is_mended = std::getenv("MENDED") != nullptr;
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;

 private:
  cudaEvent_t event_ = nullptr;
  std::vector<void*> allocated_;
};

static __global__ void spin(long long cycles) {
  for (const long long began = clock64(); clock64() - began < cycles;) {
  }
}
static __global__ void set_to(float* out, float value) { out[threadIdx.x] = value; }
static __global__ void doubled(const float* in, float* out) {
  out[threadIdx.x] = 2 * in[threadIdx.x];
}
