#pragma once

// The product of multiply.cuh for a few tokens, by mma. So narrow a wgmma takes longer to wait for
// than to run. The sums have the same layout.

#include "kernels/moe/fused/multiply.cuh"

namespace kernels::moe {

inline constexpr int few_tokens = 32;

/// The B operands of a block of 32 columns, for eight tokens: two for each 16 columns.
__device__ inline void load_tokens(const Stage& stage, int block, int first,
                                   std::uint32_t (&b)[4]) {
  const int lane = threadIdx.x % 32;
  const std::byte* const row = &stage.panels[block / 2][(first + lane % 8) * panel_row_bytes];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
               : "r"(hopper::shared_address(row + 16 * ((block % 2 * 4 + lane / 8) ^ lane % 8))));
}

/// d (16 × 8) += a (16 × 16) × b (16 × 8), by one warp.
__device__ inline void mma_by_warp(float* d, const std::uint32_t (&a)[4], const std::uint32_t* b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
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
          mma_by_warp(&sums[word % 2][4 * j], a[word], &b[j][word / 2 * 2]);
        }
      }
    }
    __syncwarp();
    if (threadIdx.x % 32 == 0) shared.emptied[at.stage].arrive();
  }
}

}  // namespace kernels::moe
