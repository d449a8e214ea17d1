#pragma once

// The instructions of compute capability 8.0 that the kernels use. Shared memory is addressed in
// its own 32-bit space.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "kernels/warp_matrices.cuh"

namespace kernels::flash {

using Word = std::uint32_t;

inline constexpr Word whole_warp = 0xFFFFFFFF;

template <class T>
inline constexpr bool is_fp16 = std::is_same_v<T, __half>;

/// Opaque, so that addresses which are needed once a tile are not kept in registers all along.
__device__ inline unsigned lane() {
  unsigned index = threadIdx.x % 32;
  asm volatile("" : "+r"(index));
  return index;
}

__device__ inline float fast_exp2(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

template <class T>
__device__ inline Word pack(float low, float high) {
  Word pair;
  if constexpr (is_fp16<T>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

/// Starts to copy 16 bytes, or to write as many zeros without reading.
__device__ inline void copy_or_zero(Word shared, const void* global, bool copy) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(global),
               "r"(copy ? 16 : 0)
               : "memory");
}

/// Waits for this thread's copies.
__device__ inline void wait_for_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

__device__ inline void store_shared(Word shared, Word value) {
  asm volatile("st.shared.b32 [%0], %1;" ::"r"(shared), "r"(value) : "memory");
}

__device__ inline uint4 load_shared(Word shared) {
  uint4 value;
  asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
               : "r"(shared)
               : "memory");
  return value;
}

__device__ inline void store_global(void* global, uint4 value) {
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(global), "r"(value.x), "r"(value.y),
               "r"(value.z), "r"(value.w)
               : "memory");
}

}  // namespace kernels::flash
