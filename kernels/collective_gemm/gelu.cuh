#pragma once

#include "kernels/collective_gemm/pack.cuh"

namespace kernels::collective_gemm {

constexpr int gelu_threads = 256;
constexpr int gelu_packs = 2;
constexpr int gelu_tile = gelu_threads * gelu_packs * Pack::size;

__device__ inline float normal_cdf(float x) { return 0.5F + 0.5F * erff(x * 0.70710678F); }
__device__ inline float normal_density(float x) { return 0.39894228F * __expf(-0.5F * x * x); }

// A block takes 4096 elements, and a thread two packs of them. The last block goes element by
// element if its tile is not whole.
template <bool Gradient>
__global__ void __launch_bounds__(gelu_threads)
    gelu_kernel(const bf16* x, const bf16* dy, bf16* out, std::int64_t count) {
  const auto result = [](float value, float upstream) {
    return Gradient ? upstream * (normal_cdf(value) + value * normal_density(value))
                    : value * normal_cdf(value);
  };
  const std::int64_t tile = std::int64_t{blockIdx.x} * gelu_tile;
  if (tile + gelu_tile > count) {
    for (std::int64_t i = tile + threadIdx.x; i < count; i += gelu_threads) {
      out[i] = result(x[i], Gradient ? static_cast<float>(dy[i]) : 0);
    }
    return;
  }
  const auto start = [&](int p) { return tile + (p * gelu_threads + threadIdx.x) * Pack::size; };
  Pack values[gelu_packs];
  Pack upstream[gelu_packs] = {};
#pragma unroll
  for (int p = 0; p < gelu_packs; ++p) {
    values[p] = Pack::load(x + start(p));
    if (Gradient) upstream[p] = Pack::load(dy + start(p));
  }
#pragma unroll
  for (int p = 0; p < gelu_packs; ++p) {
    store_pack(out + start(p), [&](int i) { return result(values[p][i], upstream[p][i]); });
  }
}

}  // namespace kernels::collective_gemm
