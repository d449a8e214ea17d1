#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdint>

#include "kernels/collectives/peer_memory.hpp"
#include "kernels/collectives/peer_watch.hpp"
#include "kernels/device_array.hpp"
#include "kernels/moe/moe.hpp"

namespace kernels::moe {

/// A copy of one rank's weights, of the same size, in the order in which the fused kernel reads.
class PackedExperts {
 public:
  /// Waits for the stream. Throws std::invalid_argument for a scale above 2^33. Weights below
  /// 2^-94 may be rounded.
  PackedExperts(const Shape& shape, int world_size, const Weights& weights, cudaStream_t stream);

 private:
  friend class FusedLayer;
  Shape shape_;
  int count_;
  DeviceArray<std::byte> w1_;
  DeviceArray<std::byte> w2_;
};

/// The layer as one kernel on each rank of a machine, which reach each other through peer memory.
/// It needs compute capability 9.0. One of these serves any number of layers of its shape.
class FusedLayer {
 public:
  using Experts = PackedExperts;

  /// Collective. `timeout` is the longest that the kernel waits for a peer.
  FusedLayer(const PeerGroup& group, const Shape& shape,
             std::chrono::milliseconds timeout = std::chrono::seconds(30));

  /// Queues the layer, and can be captured in a graph. `output` is [tokens.count, hidden], and
  /// `expert_counts` gets the number of slots, of all ranks, that chose each of this rank's
  /// experts.
  ///
  /// All ranks must make equally many calls. One that is refused does not count, so make it up, as
  /// with no tokens. The kernel takes the whole GPU: no other that waits for peers, NCCL's
  /// included, may be in flight on another stream, or ranks that start them in opposite orders
  /// block each other until the timeout.
  void forward(const PackedExperts& experts, const Tokens& tokens, __nv_bfloat16* output,
               std::int32_t* expert_counts, cudaStream_t stream);

  /// Ends every wait for a peer, now and from now on. Any thread may call it.
  void abort() { watch_.abort(); }

  /// Reports on the launches that have ended.
  ///
  /// Throws std::runtime_error if one gave up on a peer; `forward` does so too. It and later ones
  /// give NaN and counts of -1. Throws std::invalid_argument, once, if a token chose an expert that
  /// does not exist. That token's output is NaN, and the rest is right.
  void check();

  /// Collective. Aborts what is still running, waits for the device, and frees the peer memory.
  /// `check` can still be called.
  void close();

 private:
  int rank_;
  int world_size_;
  Shape shape_;
  int blocks_;
  DeviceArray<std::byte> pool_;
  PeerMemory memory_;
  PeerWatch watch_;
};

}  // namespace kernels::moe
