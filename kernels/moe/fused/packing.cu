#include "kernels/cuda_check.hpp"
#include "kernels/moe/fused/packing.cuh"

namespace kernels::moe {
namespace {

/// A block packs one slab; the grid is [slab, tile, expert].
__global__ void __launch_bounds__(math_threads)
    pack(Fp4Matrices matrices, int rows, int columns, bool gated, Slab* slabs,
         std::uint32_t* too_large) {
  Slab& slab = slabs[(std::size_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x];
  const int quad = threadIdx.x / 4;
  const int member = threadIdx.x % 4;
  const auto start_of = [&](int quad_row) {
    const int in_all = blockIdx.y * (math_threads / 4) + quad;
    const int row =
        gated ? 2 * in_all + quad_row % 2 + quad_row / 2 * (rows / 2) : 4 * in_all + quad_row;
    return (std::size_t{blockIdx.z} * rows + row) * columns + blockIdx.x * slab_columns;
  };

  for (int block = 0; block < 4; ++block) {
    std::uint32_t words[4] = {};
#pragma unroll
    for (int word = 0; word < 4; ++word) {
#pragma unroll
      for (int index = 0; index < 4; ++index) {
        const int column = block * block_size + word / 2 * 16 + index / 2 * 8 + 2 * member;
        const std::size_t element = start_of(word % 2 * 2 + index % 2) + column;
        words[word] |= place_pair(matrices.values[element / 2], index);
      }
    }
    slab.values[block][threadIdx.x] = {words[0], words[1], words[2], words[3]};
  }

  std::uint32_t scales = 0;
  std::uint32_t largest = 0;
  for (int quad_row = 0; quad_row < 4; ++quad_row) {
    const std::uint32_t scale = matrices.scales[start_of(quad_row) / block_size + member];
    largest = max(largest, scale);
    scales |= place_scale((scale + packed_scale_offset) & 255, quad_row);
  }
  slab.scales[quad][member] = scales;
  if (largest > max_weight_scale_byte) atomicMax(too_large, largest);
}

}  // namespace

void launch_packing(const Fp4Matrices& matrices, int experts, int rows, int columns, bool gated,
                    std::byte* slabs, std::uint32_t* too_large, cudaStream_t stream) {
  const dim3 grid(columns / slab_columns, rows / tile_rows, experts);
  pack<<<grid, math_threads, 0, stream>>>(matrices, rows, columns, gated,
                                          reinterpret_cast<Slab*>(slabs), too_large);
  check_cuda(cudaGetLastError(), "packing the experts");
}

}  // namespace kernels::moe
