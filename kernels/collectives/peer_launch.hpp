#pragma once

// What PeerAllReduce and its kernels share.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/collectives/peer_all_reduce.hpp"

namespace kernels {

/// Few enough to be resident at once, so that no block waits for a peer's that cannot start.
inline constexpr int max_blocks = 64;
inline constexpr int vector_bytes = 16;

/// The start of each rank's block of peer memory. The staging area follows.
///
/// The counters live here and not in the kernels' arguments, so that a graph can be replayed.
struct alignas(128) PeerControl {
  std::uint32_t arrivals[max_blocks]
                        [max_peers];  ///< [b][r]: barriers that rank r's block b reached
  std::uint32_t barriers[max_blocks];
  std::uint32_t rounds[max_blocks];
  std::uint32_t broken;  ///< a wait failed, so the ranks' counters no longer agree
};

struct PeerLaunch {
  PeerControl* controls[max_peers];
  PeerPatience patience;
  int rank;
  int world_size;
  std::size_t slot_vectors;  ///< a block has two slots of this size in each rank's staging area
};

/// CUDA would otherwise load each at its first launch, and may wait for the device to do so.
void load_peer_kernels();

template <class T>
void launch_peer_sum(const PeerLaunch& launch, PeerAlgorithm algorithm, const T* input, T* output,
                     std::size_t count, cudaStream_t stream);

}  // namespace kernels
