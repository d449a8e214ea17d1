#pragma once

#include "kernels/collective_gemm/layers.hpp"
#include "kernels/collective_gemm/pack.cuh"

namespace kernels::collective_gemm {

constexpr int most_hidden = 16384;
constexpr int forward_packs = 4;  // that a thread holds of a row
constexpr int backward_packs = 2;

__device__ inline int column_of(int pack) { return (pack * blockDim.x + threadIdx.x) * Pack::size; }

__device__ inline Pack load_or_zeros(const bf16* row, int column, int hidden) {
  return column < hidden ? Pack::load(row + column) : Pack{};
}

__device__ inline float warp_sum(float value) {
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(~0U, value, lanes);
  return value;
}

/// Replaces each of `values` by its sum over the block. There is one barrier, so two calls in a row
/// must use different `slots`.
template <int Count>
__device__ void block_sums(float (&values)[Count], float (&slots)[Count][32]) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    const float sum = warp_sum(values[i]);
    if (lane == 0) slots[i][threadIdx.x / 32] = sum;
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < Count; ++i) values[i] = warp_sum(lane < blockDim.x / 32 ? slots[i][lane] : 0);
}

// A block takes one row, and keeps it in registers, 4 packs to a thread, so x is read once. The
// variance is summed about the mean, which does not cancel as mean(x²) - mean(x)² does.
template <bool Centred>
__global__ void __launch_bounds__(most_hidden / Pack::size / forward_packs)
    norm_forward_kernel(const bf16* x, const bf16* gamma, const bf16* beta, bf16* y,
                        RowStatistics* statistics, int hidden, float epsilon) {
  __shared__ float slots[2][1][32];
  const std::int64_t start = std::int64_t{blockIdx.x} * hidden;
  Pack row[forward_packs];
#pragma unroll
  for (int p = 0; p < forward_packs; ++p) row[p] = load_or_zeros(x + start, column_of(p), hidden);

  float mean = 0;
  if constexpr (Centred) {
    float sum[1] = {};
#pragma unroll
    for (int i = 0; i < forward_packs * Pack::size; ++i) {
      sum[0] += row[i / Pack::size][i % Pack::size];
    }
    block_sums(sum, slots[0]);
    mean = sum[0] / hidden;
  }
  float squares[1] = {};
#pragma unroll
  for (int p = 0; p < forward_packs; ++p) {
    if (column_of(p) >= hidden) break;
#pragma unroll
    for (int i = 0; i < Pack::size; ++i) squares[0] += (row[p][i] - mean) * (row[p][i] - mean);
  }
  block_sums(squares, slots[1]);
  const float scale = rsqrtf(squares[0] / hidden + epsilon);
  if (threadIdx.x == 0) statistics[blockIdx.x] = {mean, scale};

#pragma unroll
  for (int p = 0; p < forward_packs; ++p) {
    const int column = column_of(p);
    if (column >= hidden) break;
    const Pack gain = Pack::load(gamma + column);
    const Pack shift = beta == nullptr ? Pack{} : Pack::load(beta + column);
    store_pack(y + start + column,
               [&](int i) { return (row[p][i] - mean) * scale * gain[i] + shift[i]; });
  }
}

struct Backward {
  const bf16* x;
  const bf16* gamma;
  const RowStatistics* statistics;
  const bf16* dy;
  bf16* dx;
  float* gamma_parts;  // [blocks, hidden]
  float* beta_parts;
  std::int64_t rows;
  int hidden;
  bool centred;
};

/// A thread's share of one row.
struct BackwardRow {
  Pack x[backward_packs];
  Pack dy[backward_packs];
  RowStatistics statistics;

  __device__ void load(const Backward& in, std::int64_t row) {
#pragma unroll
    for (int p = 0; p < backward_packs; ++p) {
      x[p] = load_or_zeros(in.x + row * in.hidden, column_of(p), in.hidden);
      dy[p] = load_or_zeros(in.dy + row * in.hidden, column_of(p), in.hidden);
    }
    statistics = in.statistics[row];
  }

  __device__ float normed(int p, int i) const {
    return (x[p][i] - statistics.mean) * statistics.scale;
  }
};

// With n the normed x and g = gamma × dy: dx = scale × (g - mean(g) - n × mean(g × n)). RMSNorm has
// no mean(g). The blocks are all resident, and each takes every gridDim.x-th row, loading the next
// while it works on this one. A thread keeps the same 2 packs of columns throughout, and sums their
// gradients of gamma and beta in registers. So x and dy are read once, and there are no atomics.
template <int MostThreads>
__global__ void __launch_bounds__(MostThreads) norm_backward_kernel(const Backward in) {
  __shared__ float slots[2][2][32];
  Pack gain[backward_packs];
#pragma unroll
  for (int p = 0; p < backward_packs; ++p) {
    gain[p] = load_or_zeros(in.gamma, column_of(p), in.hidden);
  }
  float dgamma[backward_packs][Pack::size] = {};
  float dbeta[backward_packs][Pack::size] = {};
  const float per_column = 1.0F / in.hidden;

  BackwardRow next;
  next.load(in, blockIdx.x);
  int turn = 0;
  for (std::int64_t r = blockIdx.x; r < in.rows; r += gridDim.x, turn ^= 1) {
    const BackwardRow row = next;
    if (r + gridDim.x < in.rows) next.load(in, r + gridDim.x);

    float sums[2] = {};
#pragma unroll
    for (int p = 0; p < backward_packs; ++p) {
#pragma unroll
      for (int i = 0; i < Pack::size; ++i) {
        const float g = gain[p][i] * row.dy[p][i];
        sums[0] += g;
        sums[1] += g * row.normed(p, i);
        dgamma[p][i] += row.dy[p][i] * row.normed(p, i);
        dbeta[p][i] += row.dy[p][i];
      }
    }
    block_sums(sums, slots[turn]);
    const float mean_g = in.centred ? sums[0] * per_column : 0;
    const float mean_gn = sums[1] * per_column;
#pragma unroll
    for (int p = 0; p < backward_packs; ++p) {
      if (column_of(p) >= in.hidden) break;
      store_pack(in.dx + r * in.hidden + column_of(p), [&](int i) {
        return row.statistics.scale *
               (gain[p][i] * row.dy[p][i] - mean_g - row.normed(p, i) * mean_gn);
      });
    }
  }

#pragma unroll
  for (int p = 0; p < backward_packs; ++p) {
    if (column_of(p) >= in.hidden) break;
    const std::int64_t start = std::int64_t{blockIdx.x} * in.hidden + column_of(p);
#pragma unroll
    for (int i = 0; i < Pack::size; i += 4) {
      const auto four = [i](const float* from) {
        return make_float4(from[i], from[i + 1], from[i + 2], from[i + 3]);
      };
      *reinterpret_cast<float4*>(in.gamma_parts + start + i) = four(dgamma[p]);
      *reinterpret_cast<float4*>(in.beta_parts + start + i) = four(dbeta[p]);
    }
  }
}

}  // namespace kernels::collective_gemm
