#include <cmath>

#include "kernels/attention/launch.cuh"
#include "kernels/attention/problem.hpp"

namespace kernels::flash {
namespace {

constexpr int tile_rows = 64;  // of queries, and of keys
constexpr int side = 16;
constexpr int threads = side * side;
constexpr int own_rows = tile_rows / side;

/// Rows are padded by 16 bytes, so that neighbouring rows start in different banks.
template <int head_size>
struct Shared {
  using Rows = float4[tile_rows][head_size / 4 + 1];
  Rows queries;
  Rows keys_or_values;
  float4 weights[tile_rows][tile_rows / own_rows + 1];  ///< by key, then by query
};

template <int width>
__device__ void load_rows(float4 (&rows)[tile_rows][width], const float* first, std::int64_t stride,
                          int present) {
  constexpr int chunks = width - 1;
#pragma unroll
  for (int pass = 0; pass < tile_rows * chunks / threads; ++pass) {
    const int row = pass * (threads / chunks) + threadIdx.x / chunks;
    const int chunk = threadIdx.x % chunks;
    const auto* source = reinterpret_cast<const float4*>(first + row * stride);
    rows[row][chunk] = row < present ? __ldg(source + chunk) : float4{};
  }
}

/// Over the 16 threads that share a query.
template <class Combine>
__device__ float reduce(float value, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < side; distance *= 2) {
    value = combine(value, __shfl_xor_sync(0xFFFFFFFF, value, distance));
  }
  return value;
}

__device__ float add_dot(float sum, float4 a, float4 b) {
  return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

__device__ float4 scaled(float4 v, float by) { return {v.x * by, v.y * by, v.z * by, v.w * by}; }

__device__ float4 add_scaled(float4 sum, float4 v, float by) {
  return {fmaf(v.x, by, sum.x), fmaf(v.y, by, sum.y), fmaf(v.z, by, sum.z), fmaf(v.w, by, sum.w)};
}

// All in f32, without tensor cores. A block takes 64 queries of one head, and walks over the keys
// 64 at a time with the usual online softmax. Thread (y, x) of 16 × 16 has queries 4 y to 4 y + 3.
// It scores them against keys x, x + 16, x + 32 and x + 48, and sums their output in columns 4 x to
// 4 x + 3 of every 64.
template <int head_size>
__global__ void __launch_bounds__(threads, 2) f32_attention(const Problem<float> problem) {
  constexpr int own_chunks = head_size / 4 / side;
  extern __shared__ float4 memory[];
  auto& shared = *reinterpret_cast<Shared<head_size>*>(memory);
  const AttentionShape& shape = problem.shape;
  const BlockTask task(shape, tile_rows);
  const int x = threadIdx.x % side;
  const int y = threadIdx.x / side;
  const int first_query = task.tile * tile_rows + own_rows * y;
  const auto load = [&](auto& rows, const Array<const float>& array, int head, int first) {
    load_rows(rows, array.at(task.batch, head, first), array.strides.position,
              shape.length - first);
  };

  load(shared.queries, problem.queries, task.head, task.tile * tile_rows);
  float greatest[own_rows] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
  float sums[own_rows] = {};
  float4 output[own_rows][own_chunks] = {};
  for (int first_key = 0; first_key <= task.last_block * tile_rows; first_key += tile_rows) {
    load(shared.keys_or_values, problem.keys, task.key_head, first_key);
    __syncthreads();
    float scores[own_rows][own_rows] = {};
#pragma unroll 4
    for (int chunk = 0; chunk < head_size / 4; ++chunk) {
#pragma unroll
      for (int i = 0; i < own_rows * own_rows; ++i) {
        const int q = i / own_rows;
        const int k = i % own_rows;
        scores[q][k] = add_dot(scores[q][k], shared.queries[own_rows * y + q][chunk],
                               shared.keys_or_values[x + side * k][chunk]);
      }
    }
    __syncthreads();
    load(shared.keys_or_values, problem.values, task.key_head, first_key);

#pragma unroll
    for (int q = 0; q < own_rows; ++q) {
      const int last_key = shape.causal ? min(first_query + q, shape.length - 1) : shape.length - 1;
      float most = greatest[q];
#pragma unroll
      for (int k = 0; k < own_rows; ++k) {
        if (first_key + x + side * k > last_key) scores[q][k] = -INFINITY;
        most = fmaxf(most, scores[q][k]);
      }
      most = reduce(most, [](float a, float b) { return fmaxf(a, b); });
      const float factor = exp2f((greatest[q] - most) * problem.scale_log2);
      greatest[q] = most;
      sums[q] *= factor;
#pragma unroll
      for (int c = 0; c < own_chunks; ++c) output[q][c] = scaled(output[q][c], factor);
#pragma unroll
      for (int k = 0; k < own_rows; ++k) {
        scores[q][k] = exp2f((scores[q][k] - most) * problem.scale_log2);
        sums[q] += scores[q][k];
      }
    }
#pragma unroll
    for (int k = 0; k < own_rows; ++k) {
      shared.weights[x + side * k][y] = {scores[0][k], scores[1][k], scores[2][k], scores[3][k]};
    }
    __syncthreads();

#pragma unroll 8
    for (int key = 0; key < tile_rows; ++key) {
      const float4 four = shared.weights[key][y];
      const float weights[own_rows] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (int i = 0; i < own_rows * own_chunks; ++i) {
        const int q = i / own_chunks;
        const int c = i % own_chunks;
        output[q][c] =
            add_scaled(output[q][c], shared.keys_or_values[key][x + side * c], weights[q]);
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int q = 0; q < own_rows; ++q) {
    const float normaliser = 1 / reduce(sums[q], [](float a, float b) { return a + b; });
    if (first_query + q >= shape.length) continue;
    auto* row =
        reinterpret_cast<float4*>(problem.output.at(task.batch, task.head, first_query + q));
#pragma unroll
    for (int c = 0; c < own_chunks; ++c) row[x + side * c] = scaled(output[q][c], normaliser);
  }
}

}  // namespace

void launch_f32(const Problem<float>& problem, cudaStream_t stream) {
  with_head_size(problem.shape, [&](auto head_size) {
    const Grid grid{BlockTask::count(problem.shape, tile_rows), threads,
                    sizeof(Shared<head_size()>)};
    reserve_shared_memory(f32_attention<head_size()>, grid.shared_bytes);
    launch(f32_attention<head_size()>, grid, stream, problem);
  });
}

}  // namespace kernels::flash
