#include "kernels/collectives/peer_all_reduce.hpp"

#include <cuda_bf16.h>

#include <cstdint>
#include <stdexcept>
#include <string>

#include "kernels/collectives/peer_launch.hpp"

namespace kernels {
namespace {

constexpr std::size_t staging_unit = std::size_t{max_blocks} * vector_bytes;

std::size_t bytes_needed(const PeerGroup& group, const PeerOptions& options) {
  if (group.size > max_peers) {
    throw std::invalid_argument("the peer all-reduce takes at most " + std::to_string(max_peers) +
                                " ranks");
  }
  if (options.staging_bytes == 0 || options.staging_bytes % staging_unit != 0) {
    throw std::invalid_argument("staging_bytes must be a positive multiple of " +
                                std::to_string(staging_unit));
  }
  if (options.staging_bytes > std::size_t{1} << 40) {
    throw std::invalid_argument("staging_bytes is beyond any GPU's memory");
  }
  if (options.timeout.count() <= 0) throw std::invalid_argument("the timeout must be positive");
  return sizeof(PeerControl) + 2 * options.staging_bytes;
}

}  // namespace

PeerAllReduce::PeerAllReduce(const PeerGroup& group, const PeerOptions& options)
    : rank_(group.rank),
      options_(options),
      memory_(group, bytes_needed(group, options)),
      watch_("the peer all-reduce", options.timeout) {
  load_peer_kernels();
}

template <class T>
void PeerAllReduce::sum(PeerAlgorithm algorithm, const T* input, T* output, std::size_t count,
                        cudaStream_t stream) {
  PeerLaunch launch{.patience = watch_.patience(),
                    .rank = rank_,
                    .slot_vectors = options_.staging_bytes / staging_unit};
  if (count == 0) return;
  for (std::byte* block : memory_.blocks()) {
    launch.controls[launch.world_size++] = reinterpret_cast<PeerControl*>(block);
  }
  launch_peer_sum(launch, algorithm, input, output, count, stream);
}

void PeerAllReduce::close() {
  watch_.close();
  memory_.close();
}

template void PeerAllReduce::sum(PeerAlgorithm, const std::int64_t*, std::int64_t*, std::size_t,
                                 cudaStream_t);
template void PeerAllReduce::sum(PeerAlgorithm, const float*, float*, std::size_t, cudaStream_t);
template void PeerAllReduce::sum(PeerAlgorithm, const __nv_bfloat16*, __nv_bfloat16*, std::size_t,
                                 cudaStream_t);

}  // namespace kernels
