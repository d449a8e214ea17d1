#pragma once

#include "kernels/ternary/instructions.cuh"
#include "kernels/ternary/launch.hpp"
#include "kernels/ternary/packed_layout.hpp"

namespace kernels::ternary {
namespace {

constexpr int count_warps = 4;

/// 128 columns of one row.
struct Signs {
  uint4 plus;
  uint4 minus;
};

/// A row past the last reads the last, and is never stored.
template <bool read_once>
__device__ Signs load_signs(const Planes& planes, int row, int vector, int vectors) {
  if (vector >= vectors) return {};
  const std::int64_t index = std::int64_t{min(row, planes.rows - 1)} * vectors + vector;
  const uint4* const plus = reinterpret_cast<const uint4*>(planes.plus) + index;
  const uint4* const minus = reinterpret_cast<const uint4*>(planes.minus) + index;
  return read_once ? Signs{__ldcs(plus), __ldcs(minus)} : Signs{__ldg(plus), __ldg(minus)};
}

/// The first warp gets the sum over the block's warps.
__device__ int add_warps(int value, int (&slots)[count_warps][warp_threads]) {
  slots[threadIdx.x / warp_threads][threadIdx.x % warp_threads] = value;
  __syncthreads();
  for (int warp = 1; warp < count_warps; ++warp) value += slots[warp][threadIdx.x % warp_threads];
  return value;
}

__device__ void count_vectors(int (&counts)[4], const uint4& upper, const uint4& lower,
                              const uint4& x) {
  count_common(counts, {upper.x, lower.x, upper.y, lower.y}, x.x, x.y);
  count_common(counts, {upper.z, lower.z, upper.w, lower.w}, x.z, x.w);
}

/// A product is the count of columns whose signs agree, less that of those whose signs differ: four
/// popcounts of an AND of two planes. The one-bit mma takes them for 16 outputs × 8 rows at a time.
///
/// A warp takes `tiles` × 16 outputs and `groups` × 8 rows, straight from global memory, with
/// `depth` × 512 columns in flight. A block's warps take neighbouring outputs and share x in L1,
/// or, if `split`, deal out the columns of the same outputs, so that they read whole rows at once.
template <int tiles, int groups, int depth, bool split>
__global__ void __launch_bounds__(count_warps* warp_threads)
    popcount_kernel(Planes x, Planes w, int vectors, int passes, std::int32_t* y) {
  const int g = threadIdx.x % warp_threads / 4;
  const int t = threadIdx.x % 4;
  const int warp = threadIdx.x / warp_threads;
  const int first_output =
      (split ? blockIdx.x / passes : blockIdx.x / passes * count_warps + warp) * tiles * 16;
  const int first_row = blockIdx.x % passes * groups * 8;

  int agree[tiles][groups][4] = {};
  int differ[tiles][groups][4] = {};
  for (int first = split ? 4 * depth * warp : 0; first < vectors;
       first += 4 * depth * (split ? count_warps : 1)) {
    Signs weights[depth][2 * tiles];
#pragma unroll
    for (int i = 0; i < 2 * tiles * depth; ++i) {
      weights[i % depth][i / depth] = load_signs<split>(w, first_output + i / depth * 8 + g,
                                                        first + i % depth * 4 + t, vectors);
    }
#pragma unroll
    for (int i = 0; i < depth * groups; ++i) {
      const int group = i % groups;
      const Signs row =
          load_signs<false>(x, first_row + 8 * group + g, first + i / groups * 4 + t, vectors);
#pragma unroll
      for (int tile = 0; tile < tiles; ++tile) {
        const Signs& upper = weights[i / groups][2 * tile];
        const Signs& lower = weights[i / groups][2 * tile + 1];
        count_vectors(agree[tile][group], upper.plus, lower.plus, row.plus);
        count_vectors(differ[tile][group], upper.plus, lower.plus, row.minus);
        count_vectors(agree[tile][group], upper.minus, lower.minus, row.minus);
        count_vectors(differ[tile][group], upper.minus, lower.minus, row.plus);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < tiles * groups * 4; ++i) {
    const int tile = i / 4 / groups;
    const int group = i / 4 % groups;
    const int output = first_output + 16 * tile + i % 4 / 2 * 8 + g;
    const int row = first_row + 8 * group + 2 * t + i % 2;
    int product = agree[tile][group][i % 4] - differ[tile][group][i % 4];
    if constexpr (split) {
      __shared__ int slots[tiles * groups * 4][count_warps][warp_threads];
      product = add_warps(product, slots[i]);
      if (warp > 0) continue;
    }
    if (output < w.rows && row < x.rows) y[std::int64_t{row} * w.rows + output] = product;
  }
}

template <int tiles, int groups, int depth, bool split>
void launch_counts(const Planes& x, const Planes& w, std::int32_t* y, cudaStream_t stream) {
  const auto kernel = popcount_kernel<tiles, groups, depth, split>;
  check_built(kernel);
  const int passes = divide_up(x.rows, groups * 8);
  kernel<<<passes * divide_up(w.rows, (split ? 1 : count_warps) * tiles * 16),
           count_warps * warp_threads, 0, stream>>>(x, w, words_per_row(w.columns) / 4, passes, y);
  check_cuda(cudaGetLastError(), "launching the ternary popcount kernel");
}

}  // namespace

void launch_popcount(const Planes& x, const Planes& w, std::int32_t* y, cudaStream_t stream) {
  (x.rows <= 16 ? launch_counts<1, 2, 2, true> : launch_counts<2, 8, 1, false>)(x, w, y, stream);
}

}  // namespace kernels::ternary
