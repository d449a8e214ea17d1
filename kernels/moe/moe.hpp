#pragma once

// A mixture-of-experts layer whose experts are dealt out among the ranks: rank r owns the r-th
// equal run of them. For each token x and each of its slots, with expert e and routing weight w:
//
//   gate, up = W1[e] x
//   h        = requantise(SiLU(min(gate, 10)) * clamp(up, -10, 10) * w)
//   part     = bf16(W2[e] h)
//
// The token's output is the sum of its parts, in bf16. Quantised values come in blocks of 32 along
// a row, and a block's scale byte b means 2^(b - 127). Requantising gives a block the least such
// scale that brings it within ±448, and rounds to the nearest e4m3. Values that are not zero must
// lie between 2^-40 and 2^40 once scaled; further out, products and sums may leave the range of
// f32. Even within that, an h or a part below 2^-94 may lose bits or vanish.

#include <cstddef>
#include <cstdint>

namespace kernels::moe {

inline constexpr int block_size = 32;
inline constexpr int masked = -1;
inline constexpr int max_experts = 1024;
inline constexpr int max_top_k = 32;

/// The same on every rank.
struct Shape {
  int hidden;        ///< a multiple of 256
  int intermediate;  ///< a multiple of 128
  int experts;       ///< on all ranks together; a multiple of the world size
  int top_k;
  int max_tokens;  ///< on one rank, in one call
};

/// One rank's tokens. Ranks may have different counts, 0 too.
struct Tokens {
  int count;
  const std::uint8_t* values;   ///< [count, hidden] of e4m3, aligned to 16 bytes
  const std::uint8_t* scales;   ///< [count, hidden / 32], aligned to 8 bytes
  const std::int32_t* experts;  ///< [count, top_k]; `masked` leaves a slot out
  const float* weights;         ///< [count, top_k]
};

/// A matrix for each of a rank's experts, row-major.
struct Fp4Matrices {
  const std::uint8_t* values;  ///< two e2m1 in a byte, the even column in its low half
  const std::uint8_t* scales;
};

struct Weights {
  Fp4Matrices w1;  ///< [2 intermediate, hidden]: the gate's rows, then those of up
  Fp4Matrices w2;  ///< [hidden, intermediate]
};

/// The elements of one expert's W2. Its W1 has twice as many.
inline std::size_t w2_elements(const Shape& shape) {
  return static_cast<std::size_t>(shape.hidden) * shape.intermediate;
}

}  // namespace kernels::moe
