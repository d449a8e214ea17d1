#include "tests/gpu/faults/bad_kernels.hpp"

namespace {

__global__ void write_one(float* data, std::ptrdiff_t index) { data[index] = 1; }

__device__ volatile int never_set = 0;

__global__ void endless() {
  while (never_set == 0) {
  }
}

}  // namespace

void launch_write(float* data, std::ptrdiff_t index, cudaStream_t stream) {
  write_one<<<1, 1, 0, stream>>>(data, index);
}

void launch_oversized(int threads, std::size_t shared_bytes, cudaStream_t stream) {
  write_one<<<1, threads, shared_bytes, stream>>>(nullptr, 0);
}

void launch_endless(cudaStream_t stream) { endless<<<1, 1, 0, stream>>>(); }
