#pragma once

#include "kernels/collective_gemm/pack.cuh"

namespace kernels::collective_gemm {

constexpr int sum_warps = 8;

// A block takes a strip of 32 × Width columns, and its warps take every (8 × gridDim.y)-th row. It
// adds its warps' sums through shared memory, and writes row blockIdx.y of `sums`.
template <class T, int Width>
__global__ void __launch_bounds__(32 * sum_warps)
    column_sums_kernel(const T* matrix, std::int64_t rows, std::int64_t columns, float* sums) {
  __shared__ float of_warp[sum_warps][32 * Width];
  const std::int64_t strip = std::int64_t{blockIdx.x} * 32 * Width;
  const std::int64_t column = strip + threadIdx.x * Width;
  float own[Width] = {};
  if (column < columns) {
#pragma unroll 8
    for (std::int64_t row = blockIdx.y * sum_warps + threadIdx.y; row < rows;
         row += gridDim.y * sum_warps) {
      if constexpr (Width == 1) {
        own[0] += static_cast<float>(matrix[row * columns + column]);
      } else {
        const Pack pack = Pack::load(matrix + row * columns + column);
#pragma unroll
        for (int i = 0; i < Width; ++i) own[i] += pack[i];
      }
    }
  }
#pragma unroll
  for (int i = 0; i < Width; ++i) of_warp[threadIdx.y][threadIdx.x * Width + i] = own[i];
  __syncthreads();

  const unsigned place = threadIdx.y * 32 + threadIdx.x;
  if (place >= 32 * Width || strip + place >= columns) return;
  float total = 0;
  for (const auto& warp : of_warp) total += warp[place];
  sums[blockIdx.y * columns + strip + place] = total;
}

}  // namespace kernels::collective_gemm
