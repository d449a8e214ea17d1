#pragma once

// The instructions of compute capability 8.0 that the kernels use. Shared memory is addressed in
// its own 32-bit space.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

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

/// Loads four 8 × 8 matrices. Lane 8 m + r gives the address of row r of matrix m.
__device__ inline void load_matrices(Word* four, Word shared) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(four[0]), "=r"(four[1]), "=r"(four[2]), "=r"(four[3])
               : "r"(shared)
               : "memory");
}

__device__ inline void load_matrices_transposed(Word* four, Word shared) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(four[0]), "=r"(four[1]), "=r"(four[2]), "=r"(four[3])
               : "r"(shared)
               : "memory");
}

/// d (16 × 8) += a (16 × 16) × b (16 × 8), by one warp.
template <class T>
__device__ inline void mma(float* d, const Word* a, const Word* b) {
#define FLASH_MMA(type)                                                      \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
  if constexpr (is_fp16<T>) {
    FLASH_MMA("f16");
  } else {
    FLASH_MMA("bf16");
  }
#undef FLASH_MMA
}

}  // namespace kernels::flash
