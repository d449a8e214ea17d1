#pragma once

// What FusedLayer and its kernels share.

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/collectives/peer_watch.hpp"
#include "kernels/moe/moe.hpp"

namespace kernels::moe {

inline constexpr int math_threads = 256;
inline constexpr int tile_rows = 256;  ///< of a weight matrix
inline constexpr int slab_columns = 128;
inline constexpr int slab_bytes = tile_rows * (slab_columns / 2 + slab_columns / block_size);
inline constexpr int chunk_rows = 128;  ///< the most tokens that a tile is multiplied with
inline constexpr int max_weight_scale_byte = 160;

/// The start of each rank's block of peer memory. The counters live here and not in the kernel's
/// arguments, so that a graph can be replayed, and each launch leaves them ready for the next.
struct alignas(128) Control {
  std::uint32_t meetings_of[max_peers];  ///< [r]: the meetings that rank r has reached
  alignas(128) std::uint32_t meetings;   ///< those of the launches that have ended
  std::uint32_t broken;                  ///< a wait failed, so the ranks' counters no longer agree
  alignas(128) std::uint32_t blocks_arrived;
  alignas(128) std::uint32_t tiles_claimed;
  alignas(128) std::uint32_t routed[max_experts];  ///< [e]: this rank's slots that chose expert e
};

struct alignas(8) Route {
  std::int32_t slot;  ///< token * top_k + k
  float weight;
};

/// Where the rest of a block of peer memory lies, in bytes from its start.
struct PeerLayout {
  std::size_t values;  ///< a copy of the rank's tokens
  std::size_t scales;
  std::size_t routes;  ///< [experts, max_tokens * top_k] of Route
  std::size_t parts;   ///< [max_tokens * top_k, hidden] of bf16, written by the experts' owners
  std::size_t end;
};

struct alignas(16) RowInfo {
  __nv_bfloat16* part;  ///< where the row's result goes, on the token's rank
  float weight;
};

struct Progress {
  std::uint32_t pieces_gathered;
  std::uint32_t warps_activated;
};

/// Memory that only this rank uses. Its rows are the slots that it received, sorted by expert; each
/// expert starts at a multiple of 8.
///
/// Activations are bf16, as [columns / 64, rows, 64] with the 128-byte swizzle applied. A run of
/// rows is then one plain copy away from being a wgmma operand.
struct Pool {
  std::size_t rows;
  std::byte* x;
  std::byte* h;
  RowInfo* infos;
  Progress* progress;  ///< for each chunk
};

struct FusedLaunch {
  std::byte* peers[max_peers];
  PeerLayout layout;
  PeerPatience patience;
  int rank;
  int world_size;
  Shape shape;
  int own_experts;
  Pool pool;
  const std::byte* w1;  ///< [expert, tile, slab]
  const std::byte* w2;
  Tokens tokens;
  __nv_bfloat16* output;
  std::int32_t* expert_counts;
};

/// Loads the kernel, and returns the number of blocks to launch.
int prepare_fused_kernel();
void launch_fused_kernel(const FusedLaunch& launch, int blocks, cudaStream_t stream);

/// `gated` is true for W1. A scale byte above the most is stored in `too_large`.
void launch_packing(const Fp4Matrices& matrices, int experts, int rows, int columns, bool gated,
                    std::byte* slabs, std::uint32_t* too_large, cudaStream_t stream);

}  // namespace kernels::moe
