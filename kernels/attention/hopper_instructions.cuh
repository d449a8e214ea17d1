#pragma once

// The instructions of compute capability 9.0 that only attention uses.

#include "kernels/attention/instructions.cuh"
#include "kernels/hopper/copy.cuh"
#include "kernels/hopper/wgmma.cuh"

namespace kernels::flash {

/// d (64 × 2 count) = a (64 × 16, in registers) × b, plus d if `add`, by a warpgroup. The rows of
/// b's tile are the columns of d or, if `transposed`, the 16 terms.
template <class T, bool transposed, int count>
__device__ inline void wgmma(float (&d)[count], const Word* a, std::uint64_t b, bool add) {
#define FLASH_WGMMA(shape, type, n, operands, add_operand, transposed_operand)               \
  asm volatile("{\n.reg .pred add;\nsetp.ne.b32 add, " add_operand                           \
               ", 0;\nwgmma.mma_async.sync.aligned." shape ".f32." type "." type             \
               " {" WGMMA_NAMES_##n "}, " operands ", add, 1, 1, " transposed_operand ";\n}" \
               : WGMMA_FLOATS_##n(d, 0)                                                      \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{add}),          \
                 "n"(int{transposed}))
#define FLASH_WGMMA_OF(type)                                                        \
  if constexpr (count == 32) {                                                      \
    FLASH_WGMMA("m64n64k16", type, 32, "{%32, %33, %34, %35}, %36", "%37", "%38");  \
  } else {                                                                          \
    FLASH_WGMMA("m64n128k16", type, 64, "{%64, %65, %66, %67}, %68", "%69", "%70"); \
  }
  static_assert(count == 32 || count == 64);
  if constexpr (is_fp16<T>) {
    FLASH_WGMMA_OF("f16")
  } else {
    FLASH_WGMMA_OF("bf16")
  }
#undef FLASH_WGMMA_OF
#undef FLASH_WGMMA
}

__device__ inline void load_box(Word shared, const CUtensorMap& map, hopper::Mbarrier& done,
                                int4 at) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6}], [%2];" ::"r"(shared),
      "l"(&map), "r"(done.address()), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w)
      : "memory");
}

__device__ inline void store_box(Word shared, const CUtensorMap& map, int4 at) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%2, %3, %4, %5}], [%1];" ::"l"(
          &map),
      "r"(shared), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w)
      : "memory");
}

/// Waits until this thread's stores have read their shared memory.
__device__ inline void wait_for_stores() {
  asm volatile("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;" ::: "memory");
}

__device__ inline void prefetch(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// The reverse of load_matrices.
__device__ inline void store_matrices(Word shared, const Word* four) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared),
               "r"(four[0]), "r"(four[1]), "r"(four[2]), "r"(four[3])
               : "memory");
}

}  // namespace kernels::flash
