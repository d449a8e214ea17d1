#pragma once

// A barrier between the blocks of one number on every rank, which can give up.

#include <cstdint>

#include "kernels/collectives/peer_launch.hpp"
#include "kernels/collectives/peer_wait.cuh"

namespace kernels {

/// Every thread of a block holds one, and makes the same calls. Thread r deals with rank r.
class PeerBarrier {
 public:
  __device__ explicit PeerBarrier(const PeerLaunch& launch)
      : launch_(launch), own_(launch.controls[launch.rank]), count_(own_->barriers[blockIdx.x]) {
    // Another block may set the flag meanwhile, and all threads must see one answer.
    intact_ = !__syncthreads_or(threadIdx.x == 0 && load_acquire_system(&own_->broken) != 0);
  }

  __device__ bool intact() const { return intact_; }

  /// True once every rank's block has arrived; all that they wrote before is then visible. After
  /// one false, it is false at once, in later launches too.
  __device__ bool arrive_and_wait() {
    if (!intact_) return false;
    ++count_;
    __syncthreads();  // brings the whole block's reads and writes under the release below
    bool missing = false;
    if (const int peer = threadIdx.x; peer < launch_.world_size) {
      store_release_system(&launch_.controls[peer]->arrivals[blockIdx.x][launch_.rank], count_);
      missing = !wait_for_peer(peer, &own_->arrivals[blockIdx.x][peer], count_, launch_.patience,
                               &own_->broken);
    }
    intact_ = !__syncthreads_or(missing);
    if (threadIdx.x == 0) own_->barriers[blockIdx.x] = count_;
    return intact_;
  }

 private:
  const PeerLaunch& launch_;
  PeerControl* own_;
  std::uint32_t count_;
  bool intact_;
};

}  // namespace kernels
