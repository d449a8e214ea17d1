#pragma once

// The product of multiply.cuh for a few tokens, by mma. So narrow a wgmma takes longer to wait for
// than to run. The sums have the same layout.

#include "kernels/moe/fused/multiply.cuh"
#include "kernels/warp_matrices.cuh"

namespace kernels::moe {

inline constexpr int few_tokens = 32;

/// The B operands of a block of 32 columns, for eight tokens: two for each 16 columns.
__device__ inline void load_tokens(const Stage& stage, int block, int first,
                                   std::uint32_t (&b)[4]) {
  const int lane = threadIdx.x % 32;
  const std::byte* const row = &stage.panels[block / 2][(first + lane % 8) * panel_row_bytes];
  load_matrices(b, hopper::shared_address(row + 16 * ((block % 2 * 4 + lane / 8) ^ lane % 8)));
}

template <int tokens>
__device__ __forceinline__ void multiply_few(SharedState& shared, Position& at, int slabs,
                                             Sums<tokens>& sums) {
#pragma unroll 1
  for (; slabs > 0; --slabs, at.advance()) {
    shared.filled[at.stage].wait(at.parity);
    const Stage& stage = shared.ring[at.stage];
#pragma unroll
    for (int block = 0; block < 4; ++block) {
      std::uint32_t a[4][4];
      std::uint32_t b[tokens / 8][4];
#pragma unroll
      for (int j = 0; j < tokens / 8; ++j) load_tokens(stage, block, 8 * j, b[j]);
      expand_block(stage.weights, block, a);
#pragma unroll
      for (int word = 0; word < 4; ++word) {
#pragma unroll
        for (int j = 0; j < tokens / 8; ++j) {
          kernels::mma<__nv_bfloat16>(&sums[word % 2][4 * j], a[word], &b[j][word / 2 * 2]);
        }
      }
    }
    __syncwarp();
    if (threadIdx.x % 32 == 0) shared.emptied[at.stage].arrive();
  }
}

}  // namespace kernels::moe
