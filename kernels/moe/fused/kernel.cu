#include "kernels/cuda_check.hpp"
#include "kernels/moe/fused/epilogues.cuh"
#include "kernels/moe/fused/exchange.cuh"
#include "kernels/moe/fused/loader.cuh"
#include "kernels/moe/fused/multiply_few.cuh"

namespace kernels::moe {
namespace {

/// Takes the first of the widths that covers the tile's tokens. Each has epilogues of its own,
/// since ptxas runs wgmma one at a time if several widths share their accumulators.
template <int tokens, int... wider>
__device__ __forceinline__ void compute_tile(const FusedLaunch& launch, SharedState& shared,
                                             const Tile& tile, Position& at) {
  if constexpr (sizeof...(wider) > 0) {
    if (tile.rows > tokens) return compute_tile<wider...>(launch, shared, tile, at);
  }
  const int warpgroup = threadIdx.x / hopper::warpgroup_threads;
  const int row = threadIdx.x % hopper::warpgroup_threads;
  uint4 info{};
  if (row < tile.rows) {
    info = __ldcg(reinterpret_cast<const uint4*>(&launch.pool.infos[tile.first_row + row]));
  }

  Sums<tokens> sums = {};
  const int slabs = slabs_per_tile(launch.shape, tile.second);
  if constexpr (tokens <= few_tokens) {
    multiply_few<tokens>(shared, at, slabs, sums);
  } else {
    multiply<tokens>(shared, at, slabs, sums);
  }

  RowInfo* const infos = shared.infos[warpgroup];
  hopper::named_sync(warpgroup_barrier + warpgroup, hopper::warpgroup_threads);
  reinterpret_cast<uint4*>(infos)[row] = info;
  hopper::named_sync(warpgroup_barrier + warpgroup, hopper::warpgroup_threads);
  if (tile.second) {
    send_back<tokens>(tile, infos, sums);
  } else {
    activate<tokens>(launch, shared, tile, infos, sums);
  }
}

__device__ __forceinline__ void compute_tiles(const FusedLaunch& launch, SharedState& shared) {
  for (Position at;;) {
    shared.filled[at.stage].wait(at.parity);
    const Tile tile = shared.tiles[at.stage];
    if (tile.rows == 0) return;
    compute_tile<8, 16, 24, 32, 64, 96, 112, chunk_rows>(launch, shared, tile, at);
  }
}

/// NaN for the output, and -1 for the counts.
__device__ void spoil_results(const FusedLaunch& launch, std::size_t thread, std::size_t threads) {
  const std::size_t vectors = static_cast<std::size_t>(launch.shape.hidden) / 8;
  for (std::size_t i = thread; i < launch.tokens.count * vectors; i += threads) {
    reinterpret_cast<uint4*>(launch.output)[i] = {~0U, ~0U, ~0U, ~0U};
  }
  for (std::size_t i = thread; i < launch.own_experts; i += threads) launch.expert_counts[i] = -1;
}

/// Runs once the ranks have met for the second time, when no peer reads this rank's memory.
__device__ void finish(const FusedLaunch& launch, const Schedule& schedule, std::uint32_t meetings,
                       int thread, int threads) {
  combine(
      launch.shape, launch.tokens, [&](int slot) { return part_of(launch, slot, launch.rank); },
      launch.output, thread, threads);

  Control& own = control_of(launch, launch.rank);
  for (int i = thread; i < launch.own_experts; i += threads) {
    launch.expert_counts[i] = slots_of(launch, schedule, i);
  }
  for (int i = thread; i < launch.shape.experts; i += threads) own.routed[i] = 0;
  for (int i = thread; i < schedule.chunks_before[launch.own_experts]; i += threads) {
    launch.pool.progress[i] = {};
  }
  if (thread == 0) {
    own.tiles_claimed = 0;
    own.meetings = meetings;
  }
}

/// The whole layer, with one block on each multiprocessor:
///
/// 1. All threads offer this rank's tokens, and the ranks meet.
/// 2. Three warps gather the rows for this rank's experts. One thread claims tiles, and loads each
///    in slabs as soon as its rows are there. Two warpgroups multiply, 128 rows of the tile each.
/// 3. The ranks meet again, and the two warpgroups sum each token's parts.
__global__ void __launch_bounds__(block_threads, 1)
    fused_moe(const __grid_constant__ FusedLaunch launch) {
  extern __shared__ __align__(1024) std::byte memory[];
  SharedState& shared = *reinterpret_cast<SharedState*>(memory);
  const Control& own = control_of(launch, launch.rank);
  const int thread = threadIdx.x + blockIdx.x * math_threads;
  const int threads = gridDim.x * math_threads;

  if (threadIdx.x == 0) {
    for (hopper::Mbarrier& barrier : shared.filled) barrier.init(1);
    for (hopper::Mbarrier& barrier : shared.emptied) barrier.init(math_warps);
    hopper::fence_barrier_init();
  }
  const std::uint32_t meetings = __ldcg(&own.meetings);
  // Another block may set the flag meanwhile, and all threads must see one answer.
  bool met = !__syncthreads_or(__ldcg(&own.broken) != 0);
  if (met) {
    offer_tokens(launch);
    met = meet(launch, shared, meetings + 1, block_barrier, block_threads);
  }
  if (!met) {
    if (threadIdx.x < math_threads) spoil_results(launch, thread, threads);
    return;
  }
  make_schedule(launch, shared.schedule);

  // The shuffle tells the compiler that the whole warp has one value.
  const int warp = __shfl_sync(whole_warp, threadIdx.x / 32, 0);
  const int pieces = pieces_to_gather(launch, shared.schedule);
  if (warp >= math_warps) {
    hopper::shrink_registers<72>();
    if (warp > math_warps) {
      for (int piece = (warp - 1) * gridDim.x + blockIdx.x; piece < pieces;
           piece += 3 * gridDim.x) {
        gather_piece(launch, shared.schedule, piece);
      }
    } else if (threadIdx.x == math_threads) {
      load_tiles(launch, shared);
    }
  } else {
    hopper::grow_registers<216>();
    // These warps have nothing else to do until the first rows are there.
    if (const int piece = warp * gridDim.x + blockIdx.x; piece < pieces) {
      gather_piece(launch, shared.schedule, piece);
    }
    compute_tiles(launch, shared);
    if (meet(launch, shared, meetings + 2, math_barrier, math_threads)) {
      finish(launch, shared.schedule, meetings + 2, thread, threads);
    } else {
      spoil_results(launch, thread, threads);
    }
  }
}

}  // namespace

int prepare_fused_kernel() {
  check_cuda(cudaFuncSetAttribute(fused_moe, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  sizeof(SharedState)),
             "loading the fused mixture of experts");
  int device = 0;
  int multiprocessors = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device),
             "cudaDeviceGetAttribute");
  return multiprocessors;
}

void launch_fused_kernel(const FusedLaunch& launch, int blocks, cudaStream_t stream) {
  // The blocks wait for each other, so all must run at once. A cooperative launch promises that.
  void* arguments[] = {const_cast<FusedLaunch*>(&launch)};
  check_cuda(cudaLaunchCooperativeKernel(fused_moe, blocks, block_threads, arguments,
                                         sizeof(SharedState), stream),
             "launching the fused mixture of experts");
}

}  // namespace kernels::moe
