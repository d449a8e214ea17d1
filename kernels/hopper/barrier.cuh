#pragma once

// Barriers within a block: mbarriers, which also count the copy engine's bytes, and named ones.

#include <cstdint>

namespace kernels::hopper {

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Lives in shared memory. A phase ends when all its arrivals and all its expected bytes are in.
class alignas(8) Mbarrier {
 public:
  /// Follow with fence_barrier_init() and __syncthreads().
  __device__ void init(std::uint32_t arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  __device__ void arrive_and_expect(std::uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  /// Waits for the end of the phase with this parity. The first has parity 0; on a new barrier a
  /// wait for parity 1 returns at once.
  __device__ void wait(std::uint32_t parity) const {
    asm volatile(
        "{\n"
        ".reg .pred done;\n"
        "AGAIN:\n"
        "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "@!done bra AGAIN;\n"
        "}" ::"r"(address()),
        "r"(parity)
        : "memory");
  }

  __device__ std::uint32_t address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

__device__ inline void fence_barrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

/// A place in a ring of buffers, with the parity of the present lap.
template <int stages>
struct RingPosition {
  int stage = 0;
  std::uint32_t parity = 0;

  /// `used` is how many of the buffers the ring goes round.
  __device__ void advance(int used = stages) {
    if (++stage == used) {
      stage = 0;
      parity ^= 1;
    }
  }
};

/// `id` is 1 to 15, since __syncthreads() has 0. `threads` counts those that only arrive too.
__device__ inline void named_sync(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

__device__ inline void named_arrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

}  // namespace kernels::hopper
