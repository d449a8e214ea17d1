#pragma once

// The thread that claims tiles and keeps the ring of stages full.

#include "kernels/hopper/copy.cuh"
#include "kernels/moe/fused/schedule.cuh"

namespace kernels::moe {

/// Waits for the tile's activations. They come from this rank's own blocks, which fail to deliver
/// only if one of them has given up on a peer.
__device__ inline bool wait_for_inputs(const FusedLaunch& launch, const Tile& tile) {
  const Progress& progress = launch.pool.progress[tile.chunk];
  const std::uint32_t* const counter =
      tile.second ? &progress.warps_activated : &progress.pieces_gathered;
  const std::uint32_t needed = tile.second ? tiles_per_chunk(launch.shape, false) * math_warps
                                           : tile.rows * pieces_per_row(launch.shape);
  for (unsigned polls = 1; load_acquire(counter) < needed; ++polls) {
    if (polls % 256 == 0 && load_acquire(&control_of(launch, launch.rank).broken) != 0) {
      return false;
    }
  }
  hopper::fence_async_global();
  return true;
}

__device__ inline void load_tiles(const FusedLaunch& launch, SharedState& shared) {
  std::uint32_t& claimed = control_of(launch, launch.rank).tiles_claimed;
  Position at;
  for (int number = blockIdx.x;;) {
    int expert = 0;
    const Tile tile = tile_numbered(launch, shared.schedule, number, expert);
    if (tile.rows == 0) break;
    const int slabs = slabs_per_tile(launch.shape, tile.second);
    const std::size_t tiles_before =
        expert * tiles_per_chunk(launch.shape, tile.second) + tile.index;
    const Slab* const weights =
        reinterpret_cast<const Slab*>(tile.second ? launch.w2 : launch.w1) + tiles_before * slabs;
    const std::uint64_t policy =
        hopper::cache_policy(slots_of(launch, shared.schedule, expert) <= chunk_rows);
    hopper::prefetch_bytes(weights, min(slabs, stages) * slab_bytes, policy);
    if (!wait_for_inputs(launch, tile)) break;

    const std::size_t panel_step = launch.pool.rows * panel_row_bytes;
    const std::byte* panel =
        (tile.second ? launch.pool.h : launch.pool.x) + pool_offset(launch.pool, tile.first_row, 0);
    // The rows beyond these keep stale values, which reach only results that nobody reads.
    const std::uint32_t panel_bytes = tile.rows * panel_row_bytes;
    for (int slab = 0; slab < slabs; ++slab, at.advance()) {
      // Late, for an even finish, but early enough to have the answer in time.
      if (slab == slabs - 1) number = gridDim.x + atomicAdd(&claimed, 1);
      shared.emptied[at.stage].wait(at.parity ^ 1);
      if (slab == 0) shared.tiles[at.stage] = tile;
      Stage& stage = shared.ring[at.stage];
      hopper::Mbarrier& filled = shared.filled[at.stage];
      filled.arrive_and_expect(slab_bytes + 2 * panel_bytes);
      hopper::load_bytes(&stage.weights, weights + slab, slab_bytes, filled, policy);
      hopper::load_bytes(stage.panels[0], panel, panel_bytes, filled);
      hopper::load_bytes(stage.panels[1], panel + panel_step, panel_bytes, filled);
      panel += 2 * panel_step;
    }
  }
  shared.emptied[at.stage].wait(at.parity ^ 1);
  shared.tiles[at.stage] = {};
  shared.filled[at.stage].arrive();
}

}  // namespace kernels::moe
