#pragma once

// A block's shared memory, and the ways to find things in global memory.

#include <cstdint>

#include "kernels/hopper/barrier.cuh"
#include "kernels/moe/fused/launch.hpp"
#include "kernels/moe/fused/packing.cuh"

namespace kernels::moe {

inline constexpr int block_threads = math_threads + 128;
inline constexpr int math_warps = math_threads / 32;
inline constexpr int stages = 4;
inline constexpr int panel_row_bytes = 128;  ///< 64 columns of bf16

/// The ids of named barriers. Those of warpgroups and of pairs of warps take several.
enum Barrier { block_barrier = 1, math_barrier = 2, warpgroup_barrier = 3, warp_pair_barrier = 5 };

/// 256 rows of an expert's W1 or W2, times one chunk of its tokens.
struct Tile {
  int chunk;
  int first_row;
  int rows;  ///< 0 says that there are no more tiles
  int index;
  bool second;  ///< of W2
};

struct alignas(1024) Stage {
  std::byte panels[2][chunk_rows * panel_row_bytes];
  Slab weights;
};

/// Running totals, with one entry more than there are things.
struct Schedule {
  int slots_before[max_experts + 1];  ///< [own expert * world size + source rank]
  int rows_before[max_experts + 1];   ///< [own expert]
  int chunks_before[max_experts + 1];
};

struct SharedState {
  Stage ring[stages];
  hopper::Mbarrier filled[stages];
  hopper::Mbarrier emptied[stages];
  Tile tiles[stages];  ///< valid in a tile's first stage
  RowInfo infos[2][chunk_rows];
  std::uint32_t block_scales[math_warps][chunk_rows / 2];  ///< two rows' in a word
  Schedule schedule;
  bool met;
};

using Position = hopper::RingPosition<stages>;

__device__ inline Control& control_of(const FusedLaunch& launch, int rank) {
  return *reinterpret_cast<Control*>(launch.peers[rank]);
}

template <class T>
__device__ T* in_peer(const FusedLaunch& launch, int rank, std::size_t offset) {
  return reinterpret_cast<T*>(launch.peers[rank] + offset);
}

__device__ inline Route* routes_to(const FusedLaunch& launch, int expert, int source) {
  return in_peer<Route>(launch, source, launch.layout.routes) +
         static_cast<std::size_t>(expert) * (launch.shape.max_tokens * launch.shape.top_k);
}

__device__ inline __nv_bfloat16* part_of(const FusedLaunch& launch, int slot, int source) {
  return in_peer<__nv_bfloat16>(launch, source, launch.layout.parts) +
         static_cast<std::size_t>(slot) * launch.shape.hidden;
}

/// The offset of an element of Pool::x or Pool::h.
__device__ inline std::size_t pool_offset(const Pool& pool, int row, int column) {
  return (column / 64 * pool.rows + row) * panel_row_bytes + (column % 64 * 2 ^ row % 8 * 16);
}

/// Publishes what the whole warp has written, by adding 1 to a counter.
__device__ inline void count_warp_done(std::uint32_t* counter) {
  __syncwarp();
  if (threadIdx.x % 32 == 0) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
  }
}

__device__ inline std::uint32_t load_acquire(const std::uint32_t* address) {
  std::uint32_t value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  return value;
}

}  // namespace kernels::moe
