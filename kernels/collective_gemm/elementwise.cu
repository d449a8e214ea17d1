// GELU and column sums: one pass over an array each.

#include <algorithm>

#include "kernels/collective_gemm/device.cuh"
#include "kernels/collective_gemm/layers.hpp"

namespace kernels::collective_gemm {
namespace {

constexpr int gelu_threads = 256;
constexpr int gelu_packs = 2;
constexpr int gelu_tile = gelu_threads * gelu_packs * Pack::size;

__device__ float normal_cdf(float x) { return 0.5F + 0.5F * erff(x * 0.70710678F); }
__device__ float normal_density(float x) { return 0.39894228F * __expf(-0.5F * x * x); }

// A block takes 4096 elements, and a thread two packs of them. The last block goes element by
// element if its tile is not whole.
template <bool Gradient>
__global__ void __launch_bounds__(gelu_threads)
    gelu_kernel(const bf16* x, const bf16* dy, bf16* out, std::int64_t count) {
  const auto result = [](float value, float upstream) {
    return Gradient ? upstream * (normal_cdf(value) + value * normal_density(value))
                    : value * normal_cdf(value);
  };
  const std::int64_t tile = std::int64_t{blockIdx.x} * gelu_tile;
  if (tile + gelu_tile > count) {
    for (std::int64_t i = tile + threadIdx.x; i < count; i += gelu_threads) {
      out[i] = result(x[i], Gradient ? static_cast<float>(dy[i]) : 0);
    }
    return;
  }
  const auto start = [&](int p) { return tile + (p * gelu_threads + threadIdx.x) * Pack::size; };
  Pack values[gelu_packs];
  Pack upstream[gelu_packs] = {};
#pragma unroll
  for (int p = 0; p < gelu_packs; ++p) {
    values[p] = Pack::load(x + start(p));
    if (Gradient) upstream[p] = Pack::load(dy + start(p));
  }
#pragma unroll
  for (int p = 0; p < gelu_packs; ++p) {
    store_pack(out + start(p), [&](int i) { return result(values[p][i], upstream[p][i]); });
  }
}

unsigned gelu_blocks(std::int64_t count) {
  require_size("the count", count, std::int64_t{INT32_MAX} * gelu_tile);
  return divide_up(count, gelu_tile);
}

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

template <int Width, class T>
void launch_column_sums(const T* matrix, std::int64_t rows, std::int64_t columns, int parts,
                        float* sums, cudaStream_t stream) {
  launch("the launch of column sums", column_sums_kernel<T, Width>,
         dim3(divide_up(columns, 32 * Width), parts), dim3(32, sum_warps), stream, matrix, rows,
         columns, sums);
}

int parts_of(std::int64_t rows) { return std::min<std::int64_t>(divide_up(rows, 64), 128); }

}  // namespace

void gelu_forward(const bf16* x, bf16* y, std::int64_t count, cudaStream_t stream) {
  require_array("x", x, 16);
  require_array("y", y, 16);
  launch("GELU's launch", gelu_kernel<false>, gelu_blocks(count), gelu_threads, stream, x, nullptr,
         y, count);
}

void gelu_backward(const bf16* x, const bf16* dy, bf16* dx, std::int64_t count,
                   cudaStream_t stream) {
  require_array("x", x, 16);
  require_array("dy", dy, 16);
  require_array("dx", dx, 16);
  launch("the launch of GELU's gradient", gelu_kernel<true>, gelu_blocks(count), gelu_threads,
         stream, x, dy, dx, count);
}

void add_parts(const float* parts, int rows, std::int64_t columns, float* sums,
               cudaStream_t stream) {
  launch_column_sums<1>(parts, rows, columns, 1, sums, stream);
}

std::size_t column_sums_workspace_bytes(std::int64_t rows, std::int64_t columns) {
  require_size("rows", rows, most_rows);
  require_size("columns", columns, INT32_MAX);
  return parts_of(rows) * columns * sizeof(float);
}

void column_sums(const bf16* matrix, std::int64_t rows, std::int64_t columns, float* sums,
                 Workspace workspace, cudaStream_t stream) {
  require_workspace(workspace, column_sums_workspace_bytes(rows, columns));
  require_array("the matrix", matrix);
  require_array("the array of sums", sums);
  auto* const parts = reinterpret_cast<float*>(workspace.data);
  if (columns % Pack::size == 0 && is_aligned(matrix, 16)) {
    launch_column_sums<Pack::size>(matrix, rows, columns, parts_of(rows), parts, stream);
  } else {
    launch_column_sums<1>(matrix, rows, columns, parts_of(rows), parts, stream);
  }
  add_parts(parts, parts_of(rows), columns, sums, stream);
}

}  // namespace kernels::collective_gemm
