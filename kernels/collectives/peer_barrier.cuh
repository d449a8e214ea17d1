#pragma once

// A barrier between the blocks of one number on every rank, which can give up.

#include <cstdint>

#include "kernels/collectives/peer_launch.hpp"

namespace kernels {

__device__ inline void store_release_system(std::uint32_t* address, std::uint32_t value) {
  asm volatile("st.release.sys.u32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

__device__ inline std::uint32_t load_acquire_system(const std::uint32_t* address) {
  std::uint32_t value;
  asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  return value;
}

/// Goes on while the process is off the GPU, unlike clock64().
__device__ inline std::uint64_t wall_clock_ns() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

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
      missing = !wait_for(peer);
    }
    intact_ = !__syncthreads_or(missing);
    if (threadIdx.x == 0) own_->barriers[blockIdx.x] = count_;
    return intact_;
  }

 private:
  __device__ bool has_arrived(int peer) const {
    // A peer can be one barrier ahead, and the counts wrap around.
    const std::uint32_t seen = load_acquire_system(&own_->arrivals[blockIdx.x][peer]);
    return static_cast<std::int32_t>(seen - count_) >= 0;
  }

  __device__ bool wait_for(int peer) const {
    constexpr unsigned polls_between_checks = 256;  // the abort flag is across the PCIe bus
    const std::uint64_t start = wall_clock_ns();
    for (unsigned polls = 1; !has_arrived(peer); ++polls) {
      if (polls % polls_between_checks != 0) continue;
      const bool late = static_cast<std::int64_t>(wall_clock_ns() - start) >
                        static_cast<std::int64_t>(launch_.timeout_ns);
      if (!late && load_acquire_system(&launch_.status->abort) == 0) continue;
      // The time may have passed while this process was off the GPU, and the peer on it.
      if (has_arrived(peer)) break;
      if (late) store_release_system(&launch_.status->timed_out, 1);
      store_release_system(&launch_.status->missing_peer, peer + 1);
      store_release_system(&own_->broken, 1);
      return false;
    }
    return true;
  }

  const PeerLaunch& launch_;
  PeerControl* own_;
  std::uint32_t count_;
  bool intact_;
};

}  // namespace kernels
