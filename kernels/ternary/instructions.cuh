#pragma once

// The expansion of packed weights, and the instructions of compute capability 8.0 that use them.

#include <cstdint>
#include <stdexcept>

#include "kernels/cuda_check.hpp"

// A build for an older GPU gets kernels that trap, and check_built() refuses to launch them.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define TERNARY_ASM(...) __trap()
#pragma nv_diag_suppress declared_but_not_referenced
#else
#define TERNARY_ASM(...) asm volatile(__VA_ARGS__)
#endif

namespace kernels::ternary {

inline constexpr int warp_threads = 32;

template <class Function>
void check_built(Function* kernel) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel), "loading a ternary kernel");
  if (attributes.ptxVersion >= 80) return;
  throw std::runtime_error("a ternary GEMM must be built for compute capability 8.0 or later");
}

/// The A operand for columns 16 `slice` to 16 `slice` + 15 of a step, from the first or the second
/// two rows of a packed vector.
__device__ inline uint4 expand(const uint4& words, int half, int slice) {
  constexpr std::uint32_t mask = 0xC000C000;
  const std::uint32_t upper = half == 0 ? words.x : words.z;
  const std::uint32_t lower = half == 0 ? words.y : words.w;
  return {upper << 4 * slice & mask, lower << 4 * slice & mask, upper << (4 * slice + 2) & mask,
          lower << (4 * slice + 2) & mask};
}

/// Four 8 × 8 matrices of bf16 as B operands. Lane 8 m + r names row r of matrix m.
__device__ inline uint4 load_matrices(const uint4* row) {
  const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(row));
  uint4 b{};
  TERNARY_ASM("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
              : "=r"(b.x), "=r"(b.y), "=r"(b.z), "=r"(b.w)
              : "r"(address)
              : "memory");
  return b;
}

/// sums [16, 8] += a [16, 16] × b [16, 8], in bf16.
__device__ inline void multiply(float (&sums)[4], const uint4& a, std::uint32_t b0,
                                std::uint32_t b1) {
  TERNARY_ASM(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

/// counts [16, 8] += the popcounts of a [16, 256 bits] AND b [256 bits, 8].
__device__ inline void count_common(int (&counts)[4], const uint4& a, std::uint32_t b0,
                                    std::uint32_t b1) {
  TERNARY_ASM(
      "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(counts[0]), "+r"(counts[1]), "+r"(counts[2]), "+r"(counts[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

/// Takes no cache hint, because ptxas 13.0 sometimes turns one into an illegal instruction.
__device__ inline void start_copy(uint4* shared, const void* global) {
  const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(shared));
  TERNARY_ASM("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
}

/// Reads nothing and writes zeros unless `inside`.
__device__ inline void start_copy_or_zero(uint4* shared, const void* global, bool inside) {
  const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(shared));
  TERNARY_ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(global),
              "r"(inside ? 16 : 0)
              : "memory");
}

__device__ inline void commit_copies() { TERNARY_ASM("cp.async.commit_group;" ::: "memory"); }

/// Waits until at most `pending` of this thread's committed groups still run.
template <int pending>
__device__ inline void wait_for_copies() {
  TERNARY_ASM("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

}  // namespace kernels::ternary
