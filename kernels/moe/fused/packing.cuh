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
  /// [quad][block]. A byte for each of the quad's rows.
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

/// The scale of one of a quad's rows, twice, as bf16.
__device__ inline std::uint32_t expand_scale(std::uint32_t scales, int row) {
  return __byte_perm(scales, 0, 0x4040 + 0x0101 * row) << 7;
}

__device__ inline std::uint32_t multiply_bf16(std::uint32_t a, std::uint32_t b) {
  std::uint32_t product;
  asm("mul.rn.bf16x2 %0, %1, %2;" : "=r"(product) : "r"(a), "r"(b));
  return product;
}

/// Undoes `place_pair`. Registers 0 and 2 are in the first row of a pair, 1 and 3 in the second.
__device__ inline void expand_word(std::uint32_t word, std::uint32_t first_scale,
                                   std::uint32_t second_scale, std::uint32_t (&operand)[4]) {
  constexpr std::uint32_t size = 0x01C001C0;
  constexpr std::uint32_t sign = 0x80008000;
  operand[0] = multiply_bf16(word & (size | sign), first_scale);
  operand[1] = multiply_bf16(word << 3 & (size | sign), second_scale);
  // 68 shifts by 6 and by 2 at once. What else it makes stays below bit 6.
  operand[2] = multiply_bf16((word & 0x20072007) * 68 & (size | sign), first_scale);
  operand[3] = multiply_bf16((word >> 3 & size) | (word << 1 & sign), second_scale);
}

}  // namespace kernels::moe
