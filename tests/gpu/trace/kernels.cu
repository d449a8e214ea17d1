#include "tests/gpu/trace/kernels.hpp"

namespace {

__global__ void increment(int* values, std::size_t count) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t at = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; at < count;
       at += stride)
    ++values[at];
}

__global__ void overrun(int* values, std::size_t count) { values[0] = values[count]; }

__global__ void race(int* values) {
  __shared__ volatile int shared[64];
  shared[threadIdx.x] = 1;
  values[threadIdx.x] = shared[63 - threadIdx.x];
}

__global__ void wrong_mask(int* values) {
  __shared__ volatile int shared[32];
  const unsigned mask = __ballot_sync(~0U, threadIdx.x < 16);
  if (threadIdx.x <= 16) {
    shared[threadIdx.x] = 1;
    __syncwarp(mask);
    values[threadIdx.x] = shared[0];
  }
}

}  // namespace

void launch_increment(int* values, std::size_t count, cudaStream_t stream, unsigned blocks) {
  if (blocks == 0) blocks = (count + 255) / 256;
  increment<<<blocks, 256, 0, stream>>>(values, count);
}

void launch_overrun(int* values, std::size_t count, cudaStream_t stream) {
  overrun<<<1, 1, 0, stream>>>(values, count);
}

void launch_race(int* values, cudaStream_t stream) { race<<<1, 64, 0, stream>>>(values); }

void launch_wrong_mask(int* values, cudaStream_t stream) {
  wrong_mask<<<1, 32, 0, stream>>>(values);
}
