#pragma once

// A wait for a peer's counter, which can give up.

#include <cstdint>

#include "kernels/collectives/peer_watch.hpp"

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

/// A peer can be one step ahead, and the counts wrap around.
__device__ inline bool has_reached(const std::uint32_t* counter, std::uint32_t count) {
  return static_cast<std::int32_t>(load_acquire_system(counter) - count) >= 0;
}

/// True once `peer` has brought the counter to `count`. Otherwise tells the host, and sets
/// `broken`, which ends the other waits of this rank too.
__device__ inline bool wait_for_peer(int peer, const std::uint32_t* counter, std::uint32_t count,
                                     const PeerPatience& patience, std::uint32_t* broken) {
  constexpr unsigned polls_between_checks = 256;  // the abort flag is across the PCIe bus
  const std::uint64_t start = wall_clock_ns();
  for (unsigned polls = 1; !has_reached(counter, count); ++polls) {
    if (polls % polls_between_checks != 0) continue;
    const bool late = static_cast<std::int64_t>(wall_clock_ns() - start) >
                      static_cast<std::int64_t>(patience.timeout_ns);
    if (load_acquire_system(broken) != 0) return false;
    if (!late && load_acquire_system(&patience.status->abort) == 0) continue;
    // The time may have passed while this process was off the GPU, and the peer on it.
    if (has_reached(counter, count)) break;
    if (late) store_release_system(&patience.status->timed_out, 1);
    store_release_system(&patience.status->missing_peer, peer + 1);
    store_release_system(broken, 1);
    return false;
  }
  return true;
}

}  // namespace kernels
