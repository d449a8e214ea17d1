#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <type_traits>

#include "kernels/collectives/peer_barrier.cuh"
#include "kernels/collectives/peer_launch.hpp"
#include "kernels/collectives/vector_access.cuh"
#include "kernels/cuda_check.hpp"

namespace kernels {
namespace {

constexpr unsigned threads = 512;
static_assert(threads >= max_peers && sizeof(uint4) == vector_bytes);

/// One block's work between two uses of its staging slots.
template <class T>
struct Round {
  const PeerLaunch& launch;
  std::size_t slot;  ///< where it is staged on every rank, in vectors
  std::size_t first;
  std::size_t vectors;
  T* output;
  std::size_t count;

  __device__ uint4* staged(int rank) const {
    return reinterpret_cast<uint4*>(launch.controls[rank] + 1) + slot;
  }

  __device__ void write(std::size_t i, uint4 value) const {
    store_vector(output, count, first + i, value);
  }

  /// Always in rank order, which is why all ranks round alike.
  __device__ uint4 sum(std::size_t i) const {
    // Unsigned, so that integers wrap around as they do in NCCL.
    using Accumulator = std::conditional_t<std::is_integral_v<T>, std::uint64_t, float>;
    Accumulator totals[Lanes<T>::count] = {};
#pragma unroll 4
    for (int rank = 0; rank < launch.world_size; ++rank) {
      const Lanes<T> term = unpack<T>(staged(rank)[i]);
#pragma unroll
      for (int lane = 0; lane < Lanes<T>::count; ++lane) {
        totals[lane] += static_cast<Accumulator>(term.at[lane]);
      }
    }
    Lanes<T> result;
#pragma unroll
    for (int lane = 0; lane < Lanes<T>::count; ++lane) {
      result.at[lane] = static_cast<T>(totals[lane]);
    }
    return pack(result);
  }
};

template <class T>
__device__ bool finish_in_one_shot(const Round<T>& round, PeerBarrier& barrier) {
  if (!barrier.arrive_and_wait()) return false;
  for (std::size_t i = threadIdx.x; i < round.vectors; i += threads) round.write(i, round.sum(i));
  return true;
}

template <class T>
__device__ bool finish_in_two_shots(const Round<T>& round, PeerBarrier& barrier) {
  if (!barrier.arrive_and_wait()) return false;
  const int rank = round.launch.rank;
  const auto shard = static_cast<unsigned>((round.vectors - 1) / round.launch.world_size + 1);
  // The sum takes the place of this rank's own term, which no peer reads.
  for (std::size_t i = rank * shard + threadIdx.x; i < (rank + 1) * shard && i < round.vectors;
       i += threads) {
    round.staged(rank)[i] = round.sum(i);
  }
  if (!barrier.arrive_and_wait()) return false;
  for (unsigned i = threadIdx.x; i < round.vectors; i += threads) {
    round.write(i, round.staged(i / shard)[i]);
  }
  return true;
}

// The message is cut into chunks of `chunk` 16-byte vectors, and block b takes chunks b,
// b + gridDim.x and so on, one in each round. It copies the chunk to its slot in this rank's
// staging area, and from there on deals only with block b of the other ranks.
//
// A block has two slots and uses them in turn, across launches too. So no barrier is needed at the
// end of a round: a slot is next written two rounds later, after a barrier that each peer reaches
// only when it has done reading.
template <class T, PeerAlgorithm Algorithm>
__global__ void __launch_bounds__(threads)
    peer_sum_kernel(const __grid_constant__ PeerLaunch launch, const T* input, T* output,
                    std::size_t count, std::size_t chunk) {
  std::uint32_t& saved_rounds = launch.controls[launch.rank]->rounds[blockIdx.x];
  std::uint32_t rounds = saved_rounds;
  PeerBarrier barrier(launch);
  const std::size_t vectors = (count - 1) / Lanes<T>::count + 1;

  for (std::size_t first = blockIdx.x * chunk; first < vectors; first += gridDim.x * chunk) {
    const std::size_t slot = (2 * blockIdx.x + rounds++ % 2) * launch.slot_vectors;
    const Round<T> round{launch, slot, first, min(chunk, vectors - first), output, count};
    // After a failed wait, a late peer may still be reading either slot.
    for (std::size_t i = threadIdx.x; barrier.intact() && i < round.vectors; i += threads) {
      round.staged(launch.rank)[i] = load_vector(input, count, first + i);
    }
    const bool summed = Algorithm == PeerAlgorithm::one_shot ? finish_in_one_shot(round, barrier)
                                                             : finish_in_two_shots(round, barrier);
    // The output may hold the right sum from an earlier launch, and must not pass on that.
    for (std::size_t i = threadIdx.x; !summed && i < round.vectors; i += threads) {
      round.write(i, uint4{~0U, ~0U, ~0U, ~0U});
    }
  }
  if (threadIdx.x == 0) saved_rounds = rounds;
}

template <class T>
auto kernel_for(PeerAlgorithm algorithm) {
  return algorithm == PeerAlgorithm::one_shot ? &peer_sum_kernel<T, PeerAlgorithm::one_shot>
                                              : &peer_sum_kernel<T, PeerAlgorithm::two_shot>;
}

template <class T>
void load_kernels() {
  for (const PeerAlgorithm algorithm : {PeerAlgorithm::one_shot, PeerAlgorithm::two_shot}) {
    cudaFuncAttributes attributes;
    check_cuda(cudaFuncGetAttributes(&attributes, kernel_for<T>(algorithm)),
               "loading the peer all-reduce");
  }
}

}  // namespace

void load_peer_kernels() {
  load_kernels<std::int64_t>();
  load_kernels<float>();
  load_kernels<__nv_bfloat16>();
}

template <class T>
void launch_peer_sum(const PeerLaunch& launch, PeerAlgorithm algorithm, const T* input, T* output,
                     std::size_t count, cudaStream_t stream) {
  // Spread over as many blocks as have a vector for each thread, in as few rounds as fit.
  const std::size_t vectors = (count - 1) / Lanes<T>::count + 1;
  const std::size_t passes = (vectors - 1) / (max_blocks * threads) + 1;
  const std::size_t chunk = std::min(passes * threads, launch.slot_vectors);

  cudaLaunchConfig_t config{};
  config.gridDim = std::min<std::size_t>((vectors - 1) / chunk + 1, max_blocks);
  config.blockDim = threads;
  config.stream = stream;
  check_cuda(
      cudaLaunchKernelEx(&config, kernel_for<T>(algorithm), launch, input, output, count, chunk),
      "launching the peer all-reduce");
}

template void launch_peer_sum(const PeerLaunch&, PeerAlgorithm, const std::int64_t*, std::int64_t*,
                              std::size_t, cudaStream_t);
template void launch_peer_sum(const PeerLaunch&, PeerAlgorithm, const float*, float*, std::size_t,
                              cudaStream_t);
template void launch_peer_sum(const PeerLaunch&, PeerAlgorithm, const __nv_bfloat16*,
                              __nv_bfloat16*, std::size_t, cudaStream_t);

}  // namespace kernels
