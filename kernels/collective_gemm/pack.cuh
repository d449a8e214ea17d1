#pragma once

#include <cuda_runtime.h>

#include "kernels/collective_gemm/arguments.hpp"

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

}  // namespace kernels::collective_gemm
