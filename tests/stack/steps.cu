#include <cuda_fp8.h>

#include "tests/stack/steps.hpp"

namespace stack {
namespace {

constexpr int hidden = shape.hidden;
constexpr int expert_count = shape.experts;
constexpr int top_k = shape.top_k;
constexpr int threads = 256;

// A block for each token.
__global__ void add_and_normalise_kernel(__nv_bfloat16* x, const __nv_bfloat16* update) {
  __shared__ float partial[threads / 32];
  const int first = blockIdx.x * hidden + threadIdx.x;
  float sums[hidden / threads];
  float squares = 0;
  for (int i = 0; i < hidden / threads; ++i) {
    sums[i] =
        __bfloat162float(x[first + i * threads]) + __bfloat162float(update[first + i * threads]);
    squares += sums[i] * sums[i];
  }
  for (int step = 16; step > 0; step /= 2) squares += __shfl_xor_sync(~0U, squares, step);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = squares;
  __syncthreads();
  float total = 0;
  for (const float part : partial) total += part;
  const float factor = rsqrtf(total / hidden + 1e-6F);
  for (int i = 0; i < hidden / threads; ++i)
    x[first + i * threads] = __float2bfloat16(sums[i] * factor);
}

// A thread for each element.
__global__ void quantise_kernel(const __nv_bfloat16* x, std::uint8_t* values,
                                std::uint8_t* scales) {
  const int at = blockIdx.x * threads + threadIdx.x;
  values[at] = __nv_fp8_e4m3(16 * __bfloat162float(x[at])).__x;
  if (at % kernels::moe::block_size == 0) scales[at / kernels::moe::block_size] = 127 - 4;
}

// A block for each token and a thread for each expert, whose slot is the number that beat it.
__global__ void route_kernel(const __nv_bfloat16* x, const float* popularity, std::int32_t* experts,
                             float* weights) {
  __shared__ float scores[expert_count];
  const int own = threadIdx.x;
  scores[own] = fmaxf(__bfloat162float(x[blockIdx.x * hidden + own]) + popularity[own], -1e30F);
  __syncthreads();
  int slot = 0;
  for (int other = 0; other < expert_count; ++other)
    slot += scores[other] > scores[own] || (scores[other] == scores[own] && other < own);
  if (slot >= top_k) return;
  experts[blockIdx.x * top_k + slot] = own;
  weights[blockIdx.x * top_k + slot] = 1.0F / top_k;
}

}  // namespace

void add_and_normalise(__nv_bfloat16* x, const __nv_bfloat16* update, cudaStream_t stream) {
  add_and_normalise_kernel<<<tokens, threads, 0, stream>>>(x, update);
}

void quantise(const __nv_bfloat16* x, std::uint8_t* values, std::uint8_t* scales,
              cudaStream_t stream) {
  quantise_kernel<<<tokens * hidden / threads, threads, 0, stream>>>(x, values, scales);
}

void route(const __nv_bfloat16* x, const float* popularity, std::int32_t* experts, float* weights,
           cudaStream_t stream) {
  route_kernel<<<tokens, expert_count, 0, stream>>>(x, popularity, experts, weights);
}

}  // namespace stack
