#pragma once

// A packed matrix is cut into bands of 32 rows and steps of 64 columns, and padded with zeros. The
// block of one band and one step is 512 bytes: a 16-byte vector for each lane of a warp. Blocks are
// stored as [step][band], so that any run of bands is contiguous.
//
// Vector 4 g + t of a block has one word for each of the rows 4 g to 4 g + 3. A word holds the
// eight pairs that mma and wgmma want from that lane: pair p is columns 8 p + 2 t and 8 p + 2 t
// + 1. The first is in bits 15 - 2 p (the sign) and 14 - 2 p (not zero), and the second 16 bits
// higher.
//
// Shifted left by 2 p and masked, a word is that pair as two bf16 values of -2, 0 or +2. So a
// weight costs at most one instruction, and the factor of 2 goes into the scale.

namespace kernels::ternary {

inline constexpr int band_rows = 32;
inline constexpr int step_columns = 64;
inline constexpr int block_vectors = 32;
inline constexpr int vector_rows = 4;
inline constexpr float expanded_magnitude = 2;

constexpr int divide_up(int count, int size) { return (count + size - 1) / size; }

}  // namespace kernels::ternary
