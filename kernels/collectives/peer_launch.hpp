#pragma once

// What PeerAllReduce and its kernels share.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/collectives/peer_all_reduce.hpp"

namespace kernels {

inline constexpr int max_peers = 64;
/// Few enough to be resident at once, so that no block waits for a peer's that cannot start.
inline constexpr int max_blocks = 64;
inline constexpr int vector_bytes = 16;

/// In pinned host memory, where the host can read and write it while a kernel runs.
struct PeerStatus {
  std::uint32_t abort;
  std::uint32_t missing_peer;  ///< 1 + the rank that a kernel gave up on, or 0
  std::uint32_t timed_out;     ///< 1 if it gave up for lack of time, rather than on an abort
};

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
  PeerStatus* status;
  int rank;
  int world_size;
  std::size_t slot_vectors;  ///< a block has two slots of this size in each rank's staging area
  std::uint64_t timeout_ns;
};

/// CUDA would otherwise load each at its first launch, and may wait for the device to do so.
void load_peer_kernels();

template <class T>
void launch_peer_sum(const PeerLaunch& launch, PeerAlgorithm algorithm, const T* input, T* output,
                     std::size_t count, cudaStream_t stream);

}  // namespace kernels
