#pragma once

// What becomes of a tile's sums.

#include "kernels/moe/arithmetic.cuh"
#include "kernels/moe/fused/multiply.cuh"

namespace kernels::moe {

/// threadIdx.x, read anew. The compiler would otherwise work out every address below once, and
/// keep them all in registers that the product needs.
__device__ inline int fresh_thread_index() {
  int index;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  __builtin_assume(index >= 0);
  return index;
}

/// After W1: SwiGLU and requantising, into Pool::h. A thread has two channels and a warp 16, so a
/// block of 32 takes its scale from a pair of warps.
template <int tokens>
__device__ __forceinline__ void activate(const FusedLaunch& launch, SharedState& shared,
                                         const Tile& tile, const RowInfo* infos,
                                         Sums<tokens>& sums) {
  const int thread = fresh_thread_index();
  const int warp = thread / 32;
  const int member = thread % 4;
  infos += 2 * member;
  std::uint32_t* const own_scales = &shared.block_scales[warp][member];
  const std::uint32_t* const other_scales = &shared.block_scales[warp ^ 1][member];
  auto& [h, up] = sums;  // h takes the place of the gate

#pragma unroll
  for (int j = 0; j < tokens / 8; ++j) {
#pragma unroll
    for (int i = 4 * j; i < 4 * j + 4; ++i) {
      h[i] =
          swiglu(h[i] * packed_sum_factor, up[i] * packed_sum_factor, infos[8 * j + i % 2].weight);
    }
    std::uint32_t scales =
        scale_byte_for(h[4 * j], h[4 * j + 2]) | scale_byte_for(h[4 * j + 1], h[4 * j + 3]) << 16;
#pragma unroll
    for (int distance = 4; distance < 32; distance *= 2) {
      scales = __vmaxu2(scales, __shfl_xor_sync(whole_warp, scales, distance));
    }
    if (thread % 32 < 4) own_scales[4 * j] = scales;
  }
  hopper::named_sync(warp_pair_barrier + warp / 2, 64);

  const int channel = tile.index * (tile_rows / 2) + thread / 4 * 2;
  std::byte* targets[2];
#pragma unroll
  for (int c = 0; c < 2; ++c) {
    targets[c] = launch.pool.h + pool_offset(launch.pool, tile.first_row + 2 * member + c, channel);
  }
#pragma unroll
  for (int j = 0; j < tokens / 8; ++j) {
    const std::uint32_t scales = __vmaxu2(own_scales[4 * j], other_scales[4 * j]);
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const std::uint32_t pair = requantise(h[4 * j + c], h[4 * j + 2 + c], scales >> 16 * c & 255);
      if (8 * j + c < tile.rows - 2 * member) {
        *reinterpret_cast<std::uint32_t*>(targets[c] + 8 * j * panel_row_bytes) = pair;
      }
    }
  }
  count_warp_done(&launch.pool.progress[tile.chunk].warps_activated);
}

/// After W2: straight to the token's rank, 64 adjacent bytes from each warp.
template <int tokens>
__device__ __forceinline__ void send_back(const Tile& tile, const RowInfo* infos,
                                          const Sums<tokens>& sums) {
  const int thread = fresh_thread_index();
  const int rows_left = tile.rows - 2 * (thread % 4);
  infos += 2 * (thread % 4);
  const int column = tile.index * tile_rows + thread / 4 * 4;
#pragma unroll
  for (int j = 0; j < tokens / 8; ++j) {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const int row = 8 * j + c;
      const auto pair = [&](int p) {
        return pack_bf16(sums[p][4 * j + c] * packed_sum_factor,
                         sums[p][4 * j + 2 + c] * packed_sum_factor);
      };
      uint2* const target = reinterpret_cast<uint2*>(infos[row].part + column);
      const uint2 values{pair(0), pair(1)};
      if (row < rows_left) __stcg(target, values);
    }
  }
}

}  // namespace kernels::moe
