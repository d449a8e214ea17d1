#pragma once

// The steps that cross ranks: offering tokens, meeting, and gathering them.

#include "kernels/collectives/peer_wait.cuh"
#include "kernels/moe/arithmetic.cuh"
#include "kernels/moe/fused/schedule.cuh"

namespace kernels::moe {

/// Copies this rank's tokens to where peers can read them, and lists its slots by expert.
__device__ inline void offer_tokens(const FusedLaunch& launch) {
  const Tokens& tokens = launch.tokens;
  const std::size_t thread = threadIdx.x + blockIdx.x * block_threads;
  const std::size_t threads = gridDim.x * block_threads;
  const std::size_t elements = static_cast<std::size_t>(tokens.count) * launch.shape.hidden;

  // From the last thread down, so that with few tokens no thread both routes and copies.
  for (int slot = threads - 1 - thread; slot < tokens.count * launch.shape.top_k; slot += threads) {
    const int expert = tokens.experts[slot];
    const float weight = tokens.weights[slot];
    if (expert >= 0 && expert < launch.shape.experts) {
      const int place = atomicAdd(&control_of(launch, launch.rank).routed[expert], 1);
      routes_to(launch, expert, launch.rank)[place] = {slot, weight};
    } else if (expert != masked) {
      store_release_system(&launch.patience.status->refused, slot + 1);
    }
  }

  uint4* const values = in_peer<uint4>(launch, launch.rank, launch.layout.values);
  std::uint8_t* const scales = in_peer<std::uint8_t>(launch, launch.rank, launch.layout.scales);
#pragma unroll 4
  for (std::size_t i = thread; i < elements / 16; i += threads) {
    const uint4 value = __ldg(reinterpret_cast<const uint4*>(tokens.values) + i);
    const std::uint8_t scale = __ldg(&tokens.scales[i / 2]);
    values[i] = value;
    if (i % 2 == 0) scales[i / 2] = scale;
  }
}

/// True once every block of every rank has reached its `number`-th meeting; all that they wrote
/// before is then visible. The block's first `threads` threads take part.
__device__ inline bool meet(const FusedLaunch& launch, SharedState& shared, std::uint32_t number,
                            Barrier barrier, int threads) {
  hopper::named_sync(barrier, threads);
  if (threadIdx.x < 32) {
    Control& own = control_of(launch, launch.rank);
    bool last = false;
    if (threadIdx.x == 0) {
      std::uint32_t before;
      asm volatile("atom.acq_rel.sys.global.inc.u32 %0, [%1], %2;"
                   : "=r"(before)
                   : "l"(&own.blocks_arrived), "r"(gridDim.x - 1)
                   : "memory");
      // Once a block has given up, others drop their tiles, and peers must not take them for done.
      last = before == gridDim.x - 1 && __ldcg(&own.broken) == 0;
    }
    __syncwarp();
    if (__any_sync(whole_warp, last)) {
      for (int peer = threadIdx.x; peer < launch.world_size; peer += 32) {
        store_release_system(&control_of(launch, peer).meetings_of[launch.rank], number);
      }
    }
    bool met = true;
    for (int peer = threadIdx.x; met && peer < launch.world_size; peer += 32) {
      met = wait_for_peer(peer, &own.meetings_of[peer], number, launch.patience, &own.broken);
    }
    met = __all_sync(whole_warp, met);
    if (threadIdx.x == 0) shared.met = met;
  }
  hopper::named_sync(barrier, threads);
  return shared.met;
}

/// The slots that chose this rank's experts, each in pieces of `piece_columns`. They fit in an int,
/// since each has 4 KiB of the pool.
__device__ inline int pieces_to_gather(const FusedLaunch& launch, const Schedule& schedule) {
  return schedule.slots_before[launch.shape.experts] * pieces_per_row(launch.shape);
}

/// A warp fetches one piece from the token's rank, and expands it into the pool.
__device__ inline void gather_piece(const FusedLaunch& launch, const Schedule& schedule,
                                    int piece) {
  constexpr int passes = piece_columns / 256;
  const int lane = threadIdx.x % 32;
  const int hidden = launch.shape.hidden;
  const int i = piece / pieces_per_row(launch.shape);
  const int column = piece % pieces_per_row(launch.shape) * piece_columns;
  const int list = holder_of(schedule.slots_before, launch.shape.experts, i);
  const int expert = list / launch.world_size;
  const int source = list % launch.world_size;
  const Route route = routes_to(launch, launch.rank * launch.own_experts + expert,
                                source)[i - schedule.slots_before[list]];
  const int in_expert = i - schedule.slots_before[expert * launch.world_size];
  const int row = schedule.rows_before[expert] + in_expert;

  const std::size_t start =
      static_cast<std::size_t>(route.slot / launch.shape.top_k) * hidden + column;
  const auto* values = in_peer<uint2>(launch, source, launch.layout.values + start) + lane;
  const auto* scales =
      in_peer<std::uint8_t>(launch, source, launch.layout.scales + start / block_size) + lane / 4;
  std::byte* target = launch.pool.x + pool_offset(launch.pool, row, column + 8 * lane);
  const std::size_t target_step = 4 * launch.pool.rows * panel_row_bytes;
  // A pass of the warp covers 256 columns.
  const int left = (hidden - column) / 256;
  uint2 value[passes];
  std::uint32_t scale[passes];
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    if (pass >= left) continue;
    value[pass] = __ldcg(values + 32 * pass);
    scale[pass] = __ldcg(scales + 8 * pass);
  }
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    if (pass >= left) continue;
    *reinterpret_cast<uint4*>(target) = expand_e4m3(value[pass], scale[pass]);
    target += target_step;
  }

  if (lane == 0 && column == 0) {
    launch.pool.infos[row] = {part_of(launch, route.slot, source), route.weight};
  }
  const int chunk = schedule.chunks_before[expert] +
                    in_expert / rows_per_chunk(slots_of(launch, schedule, expert));
  count_warp_done(&launch.pool.progress[chunk].pieces_gathered);
}

}  // namespace kernels::moe
