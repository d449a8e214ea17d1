#pragma once

// The order in which the fused kernel keeps weights, so that a thread reads its wgmma operands
// with 16-byte loads and expands them in about two instructions a value.
//
// A matrix is cut into tiles of 256 rows, and a tile into slabs of 128 columns. Each group of four
// threads, a quad, holds four of a tile's rows: in W2 four adjacent ones, in W1 the gate of two
// adjacent channels and then their up.

#include <cuda_bf16.h>

#include <cstdint>

#include "kernels/moe/fused/launch.hpp"

namespace kernels::moe {

struct Slab {
  /// [block of 32 columns][thread]. Word 2 s + p has the thread's eight values of the block's s-th
  /// 16 columns, in the quad's p-th pair of rows.
  uint4 values[4][math_threads];
  /// [quad][block]. Eight bits for each of the quad's rows, as `place_scale` puts them.
  std::uint32_t scales[math_threads / 4][4];
};
static_assert(sizeof(Slab) == slab_bytes);

/// An e2m1 whose three low bits are put at bit 6 of a bf16 is its own value times 2^-126, also if
/// it is subnormal. One product then applies the scale and all but 2^32 of that factor, which
/// leaves room for scales up to 2^33.
inline constexpr int packed_scale_offset = 126 - 32;
inline constexpr float packed_sum_factor = 0x1p32F;
static_assert(max_weight_scale_byte + packed_scale_offset == 254);

/// Puts the two e2m1 of `byte` into a word, for the operand register `index`.
__device__ inline std::uint32_t place_pair(std::uint32_t byte, int index) {
  constexpr int size_at[] = {6, 3, 0, 9};
  constexpr int sign_at[] = {15, 12, 13, 14};
  const std::uint32_t pair = (byte & 15) | (byte >> 4) << 16;
  return (pair & 0x00070007) << size_at[index] | (pair >> 3 & 0x00010001) << sign_at[index];
}

/// Puts the scale byte of one of a quad's rows into their word. The first pair's are the exponents
/// of two bf16, and the second pair's are so once the word is rotated by a byte.
__device__ inline std::uint32_t place_scale(std::uint32_t byte, int row) {
  return __funnelshift_l(byte, byte, 7 + 16 * (row % 2) + 8 * (row / 2));
}

/// The scales of a pair of rows.
__device__ inline __nv_bfloat162 expand_scales(std::uint32_t scales, int pair) {
  const std::uint32_t bits = __funnelshift_r(scales, scales, 8 * pair) & 0x7F807F80;
  return reinterpret_cast<const __nv_bfloat162&>(bits);
}

__device__ inline std::uint32_t multiply_bf16(std::uint32_t pair, __nv_bfloat162 factors) {
  const __nv_bfloat162 product = __hmul2_rn(reinterpret_cast<const __nv_bfloat162&>(pair), factors);
  return reinterpret_cast<const std::uint32_t&>(product);
}

/// Undoes `place_pair`. Registers 0 and 2 are in the first row of a pair, 1 and 3 in the second.
__device__ inline void expand_word(std::uint32_t word, __nv_bfloat162 scales,
                                   std::uint32_t (&operand)[4]) {
  const __nv_bfloat162 first_scale = __low2bfloat162(scales);
  const __nv_bfloat162 second_scale = __high2bfloat162(scales);
  constexpr std::uint32_t size = 0x01C001C0;
  constexpr std::uint32_t sign = 0x80008000;
  operand[0] = multiply_bf16(word & (size | sign), first_scale);
  operand[1] = multiply_bf16(word << 3 & (size | sign), second_scale);
  // 68 shifts by 6 and by 2 at once. What else it makes stays below bit 6.
  operand[2] = multiply_bf16((word & 0x20072007) * 68 & (size | sign), first_scale);
  operand[3] = multiply_bf16((word >> 3 & size) | (word << 1 & sign), second_scale);
}

}  // namespace kernels::moe
