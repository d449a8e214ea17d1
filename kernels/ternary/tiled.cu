#include <algorithm>

#include "kernels/hopper/copy.cuh"
#include "kernels/hopper/host.hpp"
#include "kernels/hopper/wgmma.cuh"
#include "kernels/ternary/instructions.cuh"
#include "kernels/ternary/launch.hpp"
#include "kernels/ternary/packed_layout.hpp"

namespace kernels::ternary {
namespace {

using namespace hopper;
using hopper::pin;

constexpr int tile_bands = tile_outputs / band_rows;
constexpr int stages = 8;
constexpr int threads = 3 * warpgroup_threads;
constexpr int swizzle_alignment = 1024;
/// Tiles run through all the weights for this many rows at a time, whose x stays in L2.
constexpr int sweep_rows = 1024;

template <int tile_rows>
struct Shared {
  __nv_bfloat16 x[stages][tile_rows][step_columns];
  uint4 w[stages][tile_bands][block_vectors];
  Mbarrier full[stages];
  Mbarrier empty[stages];
};

/// sums [64, n] += a [64, 16] × bᵀ, where b is [n, 16] in shared memory.
__device__ void multiply_async(float (&sums)[64], const uint4& a, std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" WGMMA_NAMES_64
               "}, {%64, %65, %66, %67}, %68, 1, 1, 1, 0;"
               : WGMMA_FLOATS_64(sums, 0)
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
}

__device__ void multiply_async(float (&sums)[32], const uint4& a, std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {" WGMMA_NAMES_32
               "}, {%32, %33, %34, %35}, %36, 1, 1, 1, 0;"
               : WGMMA_FLOATS_32(sums, 0)
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
}

/// Keeps the compiler from moving the expansion in between the wgmma instructions.
__device__ void pin(uint4& a) {
  asm volatile("" : "+r"(a.x), "+r"(a.y), "+r"(a.z), "+r"(a.w)::"memory");
}

struct Tile {
  int first_row;
  int first_band;
};

template <int tile_rows>
__device__ Tile tile_at(const Product& product, int index) {
  constexpr int sweep = sweep_rows / tile_rows;
  const int sweep_tiles = sweep * ((product.bands + tile_bands - 1) / tile_bands);
  const int first = index / sweep_tiles * sweep;
  const int height = min(sweep, (product.rows + tile_rows - 1) / tile_rows - first);
  const int within = index % sweep_tiles;
  return {(first + within % height) * tile_rows, within / height * tile_bands};
}

template <int tile_rows>
__device__ void load_tiles(const Product& product, const CUtensorMap& x, int tiles,
                           Shared<tile_rows>& shared) {
  RingPosition<stages> ring;
  for (int index = blockIdx.x; index < tiles; index += gridDim.x) {
    const Tile tile = tile_at<tile_rows>(product, index);
    const int w_bytes = min(tile_bands, product.bands - tile.first_band) * sizeof(shared.w[0][0]);
    for (int piece = 0; piece < product.pieces; ++piece) {
      const uint4* w =
          reinterpret_cast<const uint4*>(product.w.words) + tile.first_band * block_vectors;
      for (int step = 0; step < product.steps; ++step, w += product.bands * block_vectors) {
        Mbarrier& full = shared.full[ring.stage];
        shared.empty[ring.stage].wait(ring.parity ^ 1);
        full.arrive_and_expect(sizeof(shared.x[0]) + w_bytes);
        load_bytes(shared.w[ring.stage], w, w_bytes, full);
        load_box(shared.x[ring.stage], x, full, piece * product.pitch + step * step_columns,
                 tile.first_row);
        ring.advance();
      }
    }
  }
}

struct alignas(8) Halves {
  __nv_bfloat16 values[vector_rows];
};

struct alignas(16) Floats {
  float values[vector_rows];
};

/// A lane holds four neighbouring outputs of each of its rows, and stores them as one if `aligned`.
template <class Vector, bool aligned, int count>
__device__ void store_tile(const Product& product, const float (&sums)[2][count],
                           const float (&scales)[vector_rows], int first_row, int output) {
  using Element = std::remove_extent_t<decltype(Vector::values)>;
  const int outputs = product.w.rows;
  if (output >= outputs) return;
#pragma unroll
  for (int i = 0; i < count / 2; ++i) {
    const int row = first_row + i / 2 * 8 + i % 2;
    if (row >= product.rows) break;
    Vector vector;
#pragma unroll
    for (int j = 0; j < vector_rows; ++j) {
      vector.values[j] = Element(sums[j / 2][i / 2 * 4 + j % 2 * 2 + i % 2] * scales[j]);
    }
    Element* const y = static_cast<Element*>(product.y) + std::int64_t{row} * outputs + output;
    if constexpr (aligned) {
      *reinterpret_cast<Vector*>(y) = vector;
    } else {
#pragma unroll
      for (int j = 0; j < vector_rows; ++j) {
        if (output + j < outputs) y[j] = vector.values[j];
      }
    }
  }
}

template <int tile_rows>
__device__ void multiply_tiles(const Product& product, int tiles, Shared<tile_rows>& shared) {
  const int band = threadIdx.x / warp_threads;
  const int lane = threadIdx.x % warp_threads;
  const int g = lane / 4;
  const int t = lane % 4;
  RingPosition<stages> ring;
  for (int index = blockIdx.x; index < tiles; index += gridDim.x) {
    const Tile tile = tile_at<tile_rows>(product, index);
    const int output = (tile.first_band + band) * band_rows + vector_rows * g;
    float scales[vector_rows];
#pragma unroll
    for (int j = 0; j < vector_rows; ++j) {
      scales[j] = product.w.scales[min(output + j, product.w.rows - 1)];
    }

    float sums[2][tile_rows / 2] = {};
    pin(sums[0]);
    pin(sums[1]);
    int previous = -1;
#pragma unroll 1
    for (int step = 0; step < product.pieces * product.steps; ++step) {
      shared.full[ring.stage].wait(ring.parity);
      const std::uint64_t x = swizzled_tile(shared.x[ring.stage]);
      const uint4 w = shared.w[ring.stage][band][lane];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        uint4 a[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) pin(a[i] = expand(w, i % 2, 2 * half + i / 2));
        wgmma_fence();
#pragma unroll
        for (int i = 0; i < 4; ++i) multiply_async(sums[i % 2], a[i], x + 2 * (2 * half + i / 2));
        wgmma_commit();
        wgmma_wait<1>();
        if (half == 0 && previous >= 0) shared.empty[previous].arrive();
      }
      previous = ring.stage;
      ring.advance();
    }
    wgmma_wait<0>();
    pin(sums[0]);
    pin(sums[1]);
    shared.empty[previous].arrive();

#pragma unroll
    for (float& scale : scales) scale /= expanded_magnitude;
    const int row = tile.first_row + 2 * t;
    const bool aligned = product.w.rows % vector_rows == 0;
    if (product.pieces == 1 && aligned) {
      store_tile<Halves, true>(product, sums, scales, row, output);
    } else if (product.pieces == 1) {
      store_tile<Halves, false>(product, sums, scales, row, output);
    } else if (aligned) {
      store_tile<Floats, true>(product, sums, scales, row, output);
    } else {
      store_tile<Floats, false>(product, sums, scales, row, output);
    }
  }
}

/// For many rows, where the tensor cores are the cost. Each block stays on its multiprocessor and
/// takes tiles of 256 outputs × `tile_rows` rows. One thread feeds a ring through the copy engine,
/// and each of the eight warps of two warpgroups takes a band.
///
/// The weights are wgmma's A operand, so they go from 2 bits to bf16 in registers: half a step is
/// expanded while the half before it is multiplied. x is the B operand, in the 128-byte swizzle.
/// The pieces of an f32 follow each other along the inner dimension, against the same weights.
template <int tile_rows>
__global__ void __launch_bounds__(threads, 1)
    tiled_kernel(const __grid_constant__ Product product, const __grid_constant__ CUtensorMap x,
                 int tiles) {
  extern __shared__ char memory[];
  auto& shared = *reinterpret_cast<Shared<tile_rows>*>(memory + (0U - shared_address(memory)) %
                                                                    swizzle_alignment);
  if (threadIdx.x == 0) {
    for (Mbarrier& full : shared.full) full.init(1);
    for (Mbarrier& empty : shared.empty) empty.init(2 * warpgroup_threads);
    fence_barrier_init();
  }
  __syncthreads();

  if (threadIdx.x >= 2 * warpgroup_threads) {
    shrink_registers<40>();
    if (threadIdx.x == 2 * warpgroup_threads) load_tiles(product, x, tiles, shared);
  } else {
    grow_registers<232>();
    multiply_tiles(product, tiles, shared);
  }
}

template <int tile_rows>
void launch(const Product& product, const Device& device, cudaStream_t stream) {
  const auto kernel = tiled_kernel<tile_rows>;
  constexpr int shared_bytes = sizeof(Shared<tile_rows>) + swizzle_alignment;
  check_cuda(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
      "reserving the tiled ternary kernel's shared memory");
  const std::uint64_t width = product.pieces * product.pitch;
  const std::uint64_t rows = product.rows;
  const CUtensorMap x =
      tensor_map(product.x, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
                 {{width, 0, step_columns}, {rows, width * sizeof(__nv_bfloat16), tile_rows}});
  const int tiles = divide_up(product.rows, tile_rows) * divide_up(product.bands, tile_bands);
  kernel<<<std::min(tiles, device.multiprocessors), threads, shared_bytes, stream>>>(product, x,
                                                                                     tiles);
  check_cuda(cudaGetLastError(), "launching the tiled ternary kernel");
}

}  // namespace

void launch_tiled(const Product& product, int tile_rows, const Device& device,
                  cudaStream_t stream) {
  (tile_rows == 64 ? launch<64> : launch<128>)(product, device, stream);
}

}  // namespace kernels::ternary
