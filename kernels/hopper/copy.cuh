#pragma once

// The copy engine (TMA). One thread starts a copy, and a load's bytes are counted on an mbarrier.

#include <cuda.h>

#include <cstdint>

#include "kernels/hopper/barrier.cuh"

namespace kernels::hopper {

/// Orders this thread's ordinary accesses to shared memory with the copy engine's and wgmma's.
__device__ inline void fence_async_shared() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// The same for global memory.
__device__ inline void fence_async_global() {
  asm volatile("fence.proxy.async.global;" ::: "memory");
}

/// Both addresses and the size are multiples of 16.
__device__ inline void load_bytes(void* shared, const void* global, std::uint32_t bytes,
                                  Mbarrier& done) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(bytes), "r"(done.address())
      : "memory");
}

/// For L2. Data that is read once should be the first to go, or it pushes out what is still of use,
/// and what must first be written back.
__device__ inline std::uint64_t cache_policy(bool is_read_once) {
  std::uint64_t policy;
  if (is_read_once) {
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  } else {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
  }
  return policy;
}

__device__ inline void load_bytes(void* shared, const void* global, std::uint32_t bytes,
                                  Mbarrier& done, std::uint64_t policy) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(shared)),
      "l"(global), "r"(bytes), "r"(done.address()), "l"(policy)
      : "memory");
}

/// Into L2. The address and the size are multiples of 16.
__device__ inline void prefetch_bytes(const void* global, std::uint32_t bytes,
                                      std::uint64_t policy) {
  asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;" ::"l"(global),
               "r"(bytes), "l"(policy)
               : "memory");
}

/// Coordinates go innermost first. The map must be a __grid_constant__ parameter.
__device__ inline void load_box(void* shared, const CUtensorMap& map, Mbarrier& done, int x,
                                int y) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4}], [%2];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(done.address()), "r"(x), "r"(y)
      : "memory");
}

}  // namespace kernels::hopper
