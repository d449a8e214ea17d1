#pragma once

// A warpgroup's product of 128 rows of weights with up to 128 tokens. The weights are wgmma's A, as
// only that may come from registers, so the tokens are its B and their number is its n.

#include "kernels/hopper/wgmma.cuh"
#include "kernels/moe/fused/state.cuh"

namespace kernels::moe {

/// Element [p][4 j + 2 r + c] is for row r of the quad's p-th pair, and for token 8 j + 2 m + c in
/// the quad's m-th thread.
template <int tokens>
using Sums = float[2][tokens / 2];

template <int count>
__device__ void mma(float (&d)[count], const std::uint32_t (&a)[4], std::uint64_t b);

#define MOE_MMA(tokens, names, a_and_b, ...)                                                       \
  template <>                                                                                      \
  __device__ inline void mma(float(&d)[tokens / 2], const std::uint32_t(&a)[4], std::uint64_t b) { \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #tokens "k16.f32.bf16.bf16 {" names           \
                 "}, " a_and_b ", 1, 1, 1, 0;"                                                     \
                 : __VA_ARGS__                                                                     \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));                            \
  }
#define MOE_NAMES_40 WGMMA_NAMES_32 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define MOE_NAMES_48 MOE_NAMES_40 ", %40, %41, %42, %43, %44, %45, %46, %47"
MOE_MMA(64, WGMMA_NAMES_32, "{%32, %33, %34, %35}, %36", WGMMA_FLOATS_32(d, 0))
MOE_MMA(96, MOE_NAMES_48, "{%48, %49, %50, %51}, %52", WGMMA_FLOATS_32(d, 0),
        WGMMA_FLOATS_16(d, 32))
MOE_MMA(112, MOE_NAMES_48 ", %48, %49, %50, %51, %52, %53, %54, %55", "{%56, %57, %58, %59}, %60",
        WGMMA_FLOATS_32(d, 0), WGMMA_FLOATS_16(d, 32), WGMMA_FLOATS_8(d, 48))
MOE_MMA(128, WGMMA_NAMES_64, "{%64, %65, %66, %67}, %68", WGMMA_FLOATS_64(d, 0))

/// The operands for a block of 32 columns, in the order of the words of Slab::values.
__device__ inline void expand_block(const Slab& slab, int block, std::uint32_t (&a)[4][4]) {
  const uint4 values = slab.values[block][threadIdx.x];
  const std::uint32_t words[] = {values.x, values.y, values.z, values.w};
  const std::uint32_t scales = slab.scales[threadIdx.x / 4][block];
#pragma unroll
  for (int word = 0; word < 4; ++word) {
    expand_word(words[word], expand_scales(scales, word % 2), a[word]);
  }
}

/// Adds to the sums, which are short by `packed_sum_factor`. The first stage must have been filled.
/// Each block of 32 columns is expanded while the tensor cores work on the one before.
template <int tokens>
__device__ __forceinline__ void multiply(SharedState& shared, Position& at, int slabs,
                                         Sums<tokens>& sums) {
  hopper::pin(sums[0]);
  hopper::pin(sums[1]);
  std::uint32_t operands[2][4][4];
  expand_block(shared.ring[at.stage].weights, 0, operands[0]);
#pragma unroll 1
  do {
    const int stage = at.stage;
    const std::uint64_t panels = hopper::swizzled_tile(shared.ring[stage].panels);
#pragma unroll
    for (int block = 0; block < 4; ++block) {
      if (block > 0) expand_block(shared.ring[stage].weights, block, operands[block % 2]);
      hopper::wgmma_fence();
#pragma unroll
      for (int word = 0; word < 4; ++word) {
        const int bytes = block / 2 * sizeof(Stage::panels[0]) + block % 2 * 64 + word / 2 * 32;
        mma(sums[word % 2], operands[block % 2][word], panels + bytes / 16);
      }
      hopper::wgmma_commit();
      if (block > 0) hopper::wgmma_wait<1>();
    }
    at.advance();
    if (--slabs > 0) {
      shared.filled[at.stage].wait(at.parity);
      expand_block(shared.ring[at.stage].weights, 0, operands[0]);
    }
    // ptxas keeps the registers of a wgmma that outlasts its lap for the whole kernel, in each
    // width. The other warpgroup fills the gap that this wait leaves.
    hopper::wgmma_wait<0>();
    if (threadIdx.x % 32 == 0) shared.emptied[stage].arrive();
  } while (slabs > 0);
  hopper::pin(sums[0]);
  hopper::pin(sums[1]);
}

}  // namespace kernels::moe
