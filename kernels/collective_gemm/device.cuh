#pragma once

// What the kernels of layers.hpp share.

#include <cuda_runtime.h>

#include "kernels/collective_gemm/arguments.hpp"
#include "kernels/cuda_check.hpp"

namespace kernels::collective_gemm {

/// Eight bf16 that move as one 16-byte word.
struct Pack {
  static constexpr int size = 8;

  __device__ static Pack load(const bf16* from) {
    const uint4 word = *reinterpret_cast<const uint4*>(from);
    return {{word.x, word.y, word.z, word.w}};
  }

  /// A bf16 is the upper half of the f32 of the same value.
  __device__ float operator[](int i) const {
    return __uint_as_float(i % 2 == 0 ? pairs[i / 2] << 16 : pairs[i / 2] & 0xffff0000);
  }

  unsigned pairs[size / 2];
};

/// Rounds `value(0)` to `value(7)`, and stores them as one word.
template <class Value>
__device__ void store_pack(bf16* to, const Value& value) {
  unsigned pairs[Pack::size / 2];
#pragma unroll
  for (int i = 0; i < Pack::size / 2; ++i) {
    const __nv_bfloat162 pair = __floats2bfloat162_rn(value(2 * i), value(2 * i + 1));
    memcpy(&pairs[i], &pair, sizeof pair);
  }
  *reinterpret_cast<uint4*>(to) = {pairs[0], pairs[1], pairs[2], pairs[3]};
}

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step;
}

template <class... Parameters, class... Arguments>
void launch(const char* name, void (*kernel)(Parameters...), dim3 grid, dim3 block,
            cudaStream_t stream, Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  config.stream = stream;
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), name);
}

/// Adds up the rows of `parts` [rows, columns], in a fixed order.
void add_parts(const float* parts, int rows, std::int64_t columns, float* sums,
               cudaStream_t stream);

}  // namespace kernels::collective_gemm
