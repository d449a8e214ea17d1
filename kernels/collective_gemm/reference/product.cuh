#pragma once

// The reference's product of two matrices, with its allowances.

#include "kernels/collective_gemm/reference/elements.cuh"

namespace kernels::collective_gemm::reference {

struct alignas(16) Factor {
  double value;
  float square;
  float variance;
};

/// A matrix as lines of k factors.
struct Lines {
  Elements elements;
  bool are_rows;
  float variance;  ///< a relative one to add to each factor's own

  ANYWHERE Index count() const { return are_rows ? elements.rows : elements.columns; }
  ANYWHERE Index length() const { return are_rows ? elements.columns : elements.rows; }

  ANYWHERE Index index(Index line, Index k) const {
    return are_rows ? line * elements.columns + k : k * elements.columns + line;
  }

  ANYWHERE Factor factor(double value, float own_variance) const {
    const auto squared = static_cast<float>(square(value));
    return {value, squared, own_variance + variance * squared};
  }

  ANYWHERE Factor at(Index line, Index k) const {
    return factor(value_at(elements, index(line, k)), variance_at(elements, index(line, k)));
  }
};

struct Product {
  Lines a;
  Lines b;
  Elements bias;  ///< empty if there is none
  int ranks;
  bool to_bf16;
  Elements out;
};

/// One element of a product, summed rank by rank.
struct Dot {
  double of_rank = 0;
  double total = 0;
  float variance = 0;
  float rank_sizes = 0;
  float rank_squares = 0;

  ANYWHERE void add(const Factor& a, const Factor& b) {
    of_rank += a.value * b.value;
    variance += a.variance * b.square;
    variance += a.square * b.variance;
  }

  ANYWHERE void end_rank() {
    total += of_rank;
    rank_sizes += std::fabs(of_rank);
    rank_squares += square(of_rank);
    of_rank = 0;
  }

  ANYWHERE void finish(const Product& p, Index row, Index column) const {
    const double bias = p.bias.columns > 0 ? value_at(p.bias, column) : 0;
    const double value = total + bias;
    Roundings own;
    if (p.to_bf16) {
      own = {bf16_rounding * rank_sizes, square(bf16_rounding) * rank_squares / 3, 1};
      // The bias counts as one more term, since cuBLASLt may round before it adds it. In any order,
      // no sum on the way exceeds that of all the terms of one sign.
      const int additions = p.ranks - 1 + (p.bias.columns > 0);
      const double of_one_sign = (rank_sizes + std::fabs(bias) + std::fabs(value)) / 2;
      if (additions > 0) own.to_bf16(of_one_sign, additions - 1).to_bf16(value);
    }
    store(p.out, row * p.out.columns + column, value, variance, own);
  }
};

constexpr int side = 16;
constexpr int reach = 4;
constexpr int tile = side * reach;

/// Brings 16 factors of 64 lines to shared memory. Neighbouring threads read neighbouring
/// addresses. Inputs, which the largest products have, are all loaded before any is used.
__device__ inline void stage(const Lines& lines, Index first, Index start, Index end,
                             Factor (*to)[tile + 1]) {
  const int line = lines.are_rows ? threadIdx.y : threadIdx.x;
  const int k = lines.are_rows ? threadIdx.x : threadIdx.y;
  if (lines.elements.inputs != nullptr && first + tile <= lines.count() && start + side <= end) {
    __nv_bfloat16 inputs[reach];
#pragma unroll
    for (int i = 0; i < reach; ++i) {
      inputs[i] = lines.elements.inputs[lines.index(first + line + i * side, start + k)];
    }
#pragma unroll
    for (int i = 0; i < reach; ++i) {
      to[k][line + i * side] = lines.factor(static_cast<float>(inputs[i]), 0);
    }
    return;
  }
  for (int own = line; own < tile; own += side) {
    const bool inside = first + own < lines.count() && start + k < end;
    to[k][own] = inside ? lines.at(first + own, start + k) : Factor{};
  }
}

// A block of 16 × 16 threads takes 64 × 64 elements. Thread (x, y) has the rows y + 16 i and the
// columns x + 16 j.
static __global__ void __launch_bounds__(side* side) product_kernel(const Product p) {
  __shared__ Factor a[side][tile + 1];
  __shared__ Factor b[side][tile + 1];
  const Index tiles_across = (p.out.columns + tile - 1) / tile;
  const Index top = blockIdx.x / tiles_across * tile;
  const Index left = blockIdx.x % tiles_across * tile;
  const Index share = p.a.length() / p.ranks;
  Dot dots[reach][reach];
  for (Index end = share; end <= p.a.length(); end += share) {
    for (Index start = end - share; start < end; start += side) {
      stage(p.a, top, start, end, a);
      stage(p.b, left, start, end, b);
      __syncthreads();
#pragma unroll 2
      for (int k = 0; k < side; ++k) {
#pragma unroll
        for (int i = 0; i < reach * reach; ++i) {
          dots[i / reach][i % reach].add(a[k][threadIdx.y + i / reach * side],
                                         b[k][threadIdx.x + i % reach * side]);
        }
      }
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < reach * reach; ++i) dots[i / reach][i % reach].end_rank();
  }
#pragma unroll
  for (int i = 0; i < reach * reach; ++i) {
    const Index row = top + threadIdx.y + i / reach * side;
    const Index column = left + threadIdx.x + i % reach * side;
    if (row < p.out.rows && column < p.out.columns) {
      dots[i / reach][i % reach].finish(p, row, column);
    }
  }
}

inline void product_on_host(const Product& p) {
  const Index share = p.a.length() / p.ranks;
  for (Index row = 0; row < p.out.rows; ++row) {
    for (Index column = 0; column < p.out.columns; ++column) {
      Dot dot;
      for (Index k = 0; k < p.a.length(); ++k) {
        dot.add(p.a.at(row, k), p.b.at(column, k));
        if ((k + 1) % share == 0) dot.end_rank();
      }
      dot.finish(p, row, column);
    }
  }
}

inline Matrix product(const Matrix& a, bool transpose_a, const Matrix& b, bool transpose_b,
                      const std::optional<Matrix>& bias, int ranks, bool to_bf16) {
  Product p{{a, !transpose_a, 0}, {b, transpose_b, 0}, {}, ranks, to_bf16, {}};
  const Index k = p.a.length();
  require_match(b, transpose_b ? b.rows : k, transpose_b ? k : b.columns, a);
  if (bias) require_match(*bias, 1, p.b.count(), a);
  if (ranks < 1 || k % ranks != 0) throw std::invalid_argument("the terms do not divide by rank");
  // Tensor cores truncate, so each of k additions can lose 2⁻²³ of the running sum, all in one
  // direction. That sum's deviation is the root of the sum of the terms' squares.
  p.a.variance = square(k * 0x1p-23);
  if (bias) p.bias = *bias;
  const Matrix out = allocate(a, p.a.count(), p.b.count());
  p.out = out;
  if (out.on_device) {
    const Index tiles = (out.rows + tile - 1) / tile * ((out.columns + tile - 1) / tile);
    product_kernel<<<tiles, dim3(side, side)>>>(p);
    check_cuda(cudaGetLastError(), "a reference's launch");
  } else {
    product_on_host(p);
  }
  return out;
}

}  // namespace kernels::collective_gemm::reference
