#pragma once

// A warp's matrix instructions of compute capability 8.0. Shared memory is addressed in its own
// 32-bit space.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

namespace kernels {

/// Loads four 8 × 8 matrices. Lane 8 m + r gives the address of row r of matrix m.
__device__ inline void load_matrices(std::uint32_t* four, std::uint32_t shared) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(four[0]), "=r"(four[1]), "=r"(four[2]), "=r"(four[3])
               : "r"(shared)
               : "memory");
}

__device__ inline void load_matrices_transposed(std::uint32_t* four, std::uint32_t shared) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(four[0]), "=r"(four[1]), "=r"(four[2]), "=r"(four[3])
               : "r"(shared)
               : "memory");
}

/// d (16 × 8) += a (16 × 16) × b (16 × 8), by one warp.
template <class T>
__device__ inline void mma(float* d, const std::uint32_t* a, const std::uint32_t* b) {
#define KERNELS_MMA(type)                                                    \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
  if constexpr (std::is_same_v<T, __half>) {
    KERNELS_MMA("f16");
  } else {
    KERNELS_MMA("bf16");
  }
#undef KERNELS_MMA
}

}  // namespace kernels
