#pragma once

// What every use of wgmma needs. The instructions themselves differ by type and shape, so each
// kernel names its own, with the operand lists below.

#include <cstdint>
#include <type_traits>

#include "kernels/hopper/barrier.cuh"

namespace kernels::hopper {

inline constexpr int warpgroup_threads = 128;

/// Describes a tile in the 128-byte swizzle, whose first row is aligned to 1024 bytes. Adding n to
/// it moves on by 16 n bytes. `stride_bytes` lies between groups of 8 rows. `leading_bytes` counts
/// only for a transposed operand wider than 128 bytes, and lies between its 128-byte columns.
__device__ inline std::uint64_t swizzled_tile(const void* shared, std::uint32_t stride_bytes = 1024,
                                              std::uint32_t leading_bytes = 16) {
  return std::uint64_t{(shared_address(shared) & 0x3FFFF) >> 4} |
         std::uint64_t{leading_bytes >> 4} << 16 | std::uint64_t{stride_bytes >> 4} << 32 |
         std::uint64_t{1} << 62;
}

/// Comes between ordinary use of a register and a wgmma's.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most `pending` of the committed groups still run.
template <int pending>
__device__ inline void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

/// Keeps the compiler from moving a use of the registers, floats or 32-bit words, across a fence or
/// a wait. The loop has an index because a range-for over a member array does not always unroll.
template <class Register, int count>
__device__ inline void pin(Register (&registers)[count]) {
#pragma unroll
  for (int i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<Register, float>) {
      asm volatile("" : "+f"(registers[i])::"memory");
    } else {
      asm volatile("" : "+r"(registers[i])::"memory");
    }
  }
}

/// A warpgroup gives registers back to its block, or takes them from it.
template <int count>
__device__ inline void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

template <int count>
__device__ inline void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

}  // namespace kernels::hopper

// WGMMA_NAMES_n are the names of n accumulators in an asm statement, and WGMMA_FLOATS_n(d, i) are
// its operands, from d[i] on.
// clang-format off
#define WGMMA_NAMES_4 "%0, %1, %2, %3"
#define WGMMA_NAMES_8 WGMMA_NAMES_4 \
    ", %4, %5, %6, %7"
#define WGMMA_NAMES_16 WGMMA_NAMES_8 \
    ", %8, %9, %10, %11, %12, %13, %14, %15"
#define WGMMA_NAMES_32 WGMMA_NAMES_16 \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27" \
    ", %28, %29, %30, %31"
#define WGMMA_NAMES_64 WGMMA_NAMES_32 \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43" \
    ", %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55" \
    ", %56, %57, %58, %59, %60, %61, %62, %63"
#define WGMMA_NAMES_96 WGMMA_NAMES_64 \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75" \
    ", %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87" \
    ", %88, %89, %90, %91, %92, %93, %94, %95"
#define WGMMA_NAMES_128 WGMMA_NAMES_96 \
    ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107" \
    ", %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119" \
    ", %120, %121, %122, %123, %124, %125, %126, %127"
// clang-format on
#define WGMMA_FLOATS_4(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define WGMMA_FLOATS_8(d, i) WGMMA_FLOATS_4(d, i), WGMMA_FLOATS_4(d, i + 4)
#define WGMMA_FLOATS_16(d, i) WGMMA_FLOATS_8(d, i), WGMMA_FLOATS_8(d, i + 8)
#define WGMMA_FLOATS_32(d, i) WGMMA_FLOATS_16(d, i), WGMMA_FLOATS_16(d, i + 16)
#define WGMMA_FLOATS_64(d, i) WGMMA_FLOATS_32(d, i), WGMMA_FLOATS_32(d, i + 32)
#define WGMMA_FLOATS_96(d, i) WGMMA_FLOATS_64(d, i), WGMMA_FLOATS_32(d, i + 64)
#define WGMMA_FLOATS_128(d, i) WGMMA_FLOATS_64(d, i), WGMMA_FLOATS_64(d, i + 64)
