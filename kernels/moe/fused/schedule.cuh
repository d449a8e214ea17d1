#pragma once

// From the ranks' counts to rows, chunks and tiles. Every block works this out for itself.

#include "kernels/moe/arithmetic.cuh"
#include "kernels/moe/fused/state.cuh"

namespace kernels::moe {

__device__ inline int chunks_for(int slots) { return (slots + chunk_rows - 1) / chunk_rows; }

/// An expert's chunks are as even as steps of 16 allow, since a small one costs more per row.
__device__ inline int rows_per_chunk(int slots) {
  const int steps = (slots + 15) / 16;
  return (steps + chunks_for(slots) - 1) / chunks_for(slots) * 16;
}

__device__ inline int slots_of(const FusedLaunch& launch, const Schedule& schedule, int expert) {
  return schedule.slots_before[(expert + 1) * launch.world_size] -
         schedule.slots_before[expert * launch.world_size];
}

/// The i for which before[i] <= item < before[i + 1].
__device__ inline int holder_of(const int* before, int count, int item) {
  int low = 0;
  for (int high = count; high - low > 1;) {
    const int middle = (low + high) / 2;
    (before[middle] <= item ? low : high) = middle;
  }
  return low;
}

/// One warp fills before[0 .. count] with the running totals of size_of(0), size_of(1), ...
template <class SizeOf>
__device__ void running_totals(int* before, int count, SizeOf size_of) {
  const int lane = threadIdx.x % 32;
  if (lane == 0) before[0] = 0;
  int total = 0;
  for (int i = lane; i - lane < count; i += 32) {
    int sum = i < count ? size_of(i) : 0;
    for (int distance = 1; distance < 32; distance *= 2) {
      const int below = __shfl_up_sync(whole_warp, sum, distance);
      if (lane >= distance) sum += below;
    }
    if (i < count) before[i + 1] = total + sum;
    total += __shfl_sync(whole_warp, sum, 31);
  }
  __syncwarp();
}

/// The whole block takes part.
__device__ inline void make_schedule(const FusedLaunch& launch, Schedule& schedule) {
  // The counts are fetched all at once, into a table that is not yet in use.
  int* const counts = schedule.rows_before;
  for (int list = threadIdx.x; list < launch.shape.experts; list += block_threads) {
    const int expert = launch.rank * launch.own_experts + list / launch.world_size;
    counts[list] = __ldcg(&control_of(launch, list % launch.world_size).routed[expert]);
  }
  __syncthreads();
  if (threadIdx.x < 32) {
    running_totals(schedule.slots_before, launch.shape.experts, [&](int i) { return counts[i]; });
    running_totals(schedule.rows_before, launch.own_experts,
                   [&](int expert) { return (slots_of(launch, schedule, expert) + 7) / 8 * 8; });
    running_totals(schedule.chunks_before, launch.own_experts,
                   [&](int expert) { return chunks_for(slots_of(launch, schedule, expert)); });
  }
  __syncthreads();
}

/// As much of a row as a warp can have in flight.
inline constexpr int piece_columns = 2048;

__device__ inline int pieces_per_row(const Shape& shape) {
  return (shape.hidden + piece_columns - 1) / piece_columns;
}

__device__ inline int tiles_per_chunk(const Shape& shape, bool second) {
  return (second ? shape.hidden : 2 * shape.intermediate) / tile_rows;
}

__device__ inline int slabs_per_tile(const Shape& shape, bool second) {
  return (second ? shape.intermediate : shape.hidden) / slab_columns;
}

/// All tiles of W1 come before those of W2, so a tile waits only for ones claimed before it.
__device__ inline Tile tile_numbered(const FusedLaunch& launch, const Schedule& schedule,
                                     int number, int& expert) {
  const int chunks = schedule.chunks_before[launch.own_experts];
  Tile tile{};
  tile.second = number >= chunks * tiles_per_chunk(launch.shape, false);
  if (tile.second) number -= chunks * tiles_per_chunk(launch.shape, false);
  tile.chunk = number / tiles_per_chunk(launch.shape, tile.second);
  tile.index = number % tiles_per_chunk(launch.shape, tile.second);
  if (tile.chunk >= chunks) return tile;

  expert = holder_of(schedule.chunks_before, launch.own_experts, tile.chunk);
  const int slots = slots_of(launch, schedule, expert);
  const int before = (tile.chunk - schedule.chunks_before[expert]) * rows_per_chunk(slots);
  tile.first_row = schedule.rows_before[expert] + before;
  tile.rows = min(slots - before, rows_per_chunk(slots));
  return tile;
}

}  // namespace kernels::moe
