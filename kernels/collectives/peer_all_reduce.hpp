#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <cstddef>

#include "kernels/collectives/peer_memory.hpp"
#include "kernels/collectives/peer_watch.hpp"

namespace kernels {

enum class PeerAlgorithm {
  one_shot,  ///< each rank sums everything: one wait, and N times the message read from peers
  two_shot,  ///< each sums a shard and gathers the rest: two waits, and twice the message
};

struct PeerOptions {
  /// How much is summed between waits; a larger message takes several rounds. Each rank holds
  /// twice this. A multiple of 1024, and the same on every rank.
  std::size_t staging_bytes = std::size_t{8} << 20;
  /// The longest that a kernel waits for a peer.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

/// All-reduce among the processes of one machine, by kernels that read each other's memory.
class PeerAllReduce {
 public:
  /// Collective.
  explicit PeerAllReduce(const PeerGroup& group, const PeerOptions& options = {});
  /// Aborts, and neither waits nor frees: see PeerMemory.
  ~PeerAllReduce() = default;
  PeerAllReduce(const PeerAllReduce&) = delete;
  PeerAllReduce& operator=(const PeerAllReduce&) = delete;

  /// Queues a sum of std::int64_t, float or __nv_bfloat16, which is accumulated in float. Every
  /// rank gets the same bits. `output` may be `input`, and neither needs more than its type's
  /// alignment. Can be captured in a graph.
  ///
  /// All ranks must make the same calls in the same order, and no two may run at once.
  template <class T>
  void sum(PeerAlgorithm algorithm, const T* input, T* output, std::size_t count,
           cudaStream_t stream);

  /// Ends every wait for a peer, now and from now on. Any thread may call it.
  void abort() { watch_.abort(); }

  /// Throws std::runtime_error if a kernel has given up on a peer; `sum` does so too. What that
  /// kernel and later ones could not sum, they fill with ones: NaN, or -1.
  void check() const { watch_.check(); }

  /// Collective. Aborts what is still running, waits for the device, and frees the memory.
  void close();

 private:
  int rank_;
  PeerOptions options_;
  PeerMemory memory_;
  PeerWatch watch_;
};

}  // namespace kernels
