#include <cuda/std/chrono>

#include "tests/gpu/timing/spin.hpp"

namespace {

__global__ void spin(int microseconds) {
  using Clock = cuda::std::chrono::system_clock;
  const auto end = Clock::now() + cuda::std::chrono::microseconds(microseconds);
  while (Clock::now() < end) {
  }
}

}  // namespace

void launch_spin(int microseconds, cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(microseconds); }
