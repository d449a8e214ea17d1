#pragma once

// Tiles of 16-bit elements in shared memory, and what one warp does with them.
//
// A warp owns 16 rows. With g = lane / 4 and t = lane % 4, element i of a thread's accumulators is
// in row g + 8 (i / 2 % 2) and column 8 (i / 4) + 2 t + i % 2. That holds for mma and wgmma alike,
// and packed in pairs it is also the layout of their left operand.

#include "kernels/attention/instructions.cuh"

namespace kernels::flash {

inline constexpr int warp_rows = 16;

/// Panels of 64 columns, one after the other. A panel's row is eight chunks of 16 bytes, and chunk
/// c of row r stands at place c ^ (r % 8): the copy engine's 128-byte swizzle.
template <int rows, int columns>
struct Tile {
  static constexpr int chunks = columns / 8;
  static constexpr int panel_bytes = rows * 128;
  static constexpr int bytes = rows * columns * 2;

  Word start;

  __device__ Word at(int row, int chunk) const {
    return start + (chunk >> 3) * panel_bytes + row * 128 + ((chunk ^ row) & 7) * 16;
  }

  /// The rows from the given warp's on.
  __device__ Tile of_warp(int warp) const { return {start + warp * warp_rows * 128}; }

  /// Starts a copy by `threads` threads. The rows from `present` on become zeros.
  template <int threads, class T>
  __device__ void fetch(const T* first, std::int64_t stride, int present, unsigned thread) const {
    constexpr int rows_at_once = threads / chunks;
    const int chunk = thread % chunks;
    const T* source = first + thread / chunks * stride + 8 * chunk;
#pragma unroll
    for (int pass = 0; pass < rows / rows_at_once; ++pass, source += rows_at_once * stride) {
      const int row = pass * rows_at_once + thread / chunks;
      copy_or_zero(at(row, chunk), source, row < present);
    }
  }
};

/// From the tile's first 16 rows.
template <int rows, int head_size>
__device__ inline void load_queries(Word (&queries)[head_size / 4], Tile<rows, head_size> tile) {
  const unsigned me = lane();
#pragma unroll
  for (int step = 0; step < head_size / 16; ++step) {
    load_matrices(&queries[4 * step], tile.at(me % 16, 2 * step + me / 16));
  }
}

/// scores = queries × keysᵀ
template <class T, int rows, int head_size>
__device__ inline void multiply_keys(float (&scores)[rows / 2],
                                     const Word (&queries)[head_size / 4],
                                     Tile<rows, head_size> keys) {
  const unsigned me = lane();
#pragma unroll
  for (int i = 0; i < rows / 2; ++i) scores[i] = 0;
#pragma unroll
  for (int step = 0; step < head_size / 16; ++step) {
    const Word first = keys.at(me % 8 + me / 16 * 8, 2 * step + me / 8 % 2);
#pragma unroll
    for (int group = 0; group < rows / 16; ++group) {
      Word operand[4];
      load_matrices(operand, first + 16 * 128 * group);
      mma<T>(&scores[8 * group], &queries[4 * step], &operand[0]);
      mma<T>(&scores[8 * group + 4], &queries[4 * step], &operand[2]);
    }
  }
}

/// output += weights × values
template <class T, int rows, int head_size>
__device__ inline void multiply_values(float (&output)[head_size / 2],
                                       const Word (&weights)[rows / 4],
                                       Tile<rows, head_size> values) {
  const unsigned me = lane();
#pragma unroll
  for (int step = 0; step < rows / 16; ++step) {
#pragma unroll
    for (int group = 0; group < head_size / 16; ++group) {
      Word operand[4];
      load_matrices_transposed(operand, values.at(me % 16, 2 * group + me / 16) + 16 * 128 * step);
      mma<T>(&output[8 * group], &weights[4 * step], &operand[0]);
      mma<T>(&output[8 * group + 4], &weights[4 * step], &operand[2]);
    }
  }
}

template <class T, int count>
__device__ inline void pack_all(Word (&pairs)[count / 2], const float (&values)[count]) {
#pragma unroll
  for (int i = 0; i < count / 2; ++i) pairs[i] = pack<T>(values[2 * i], values[2 * i + 1]);
}

/// Writes the first `present` rows, each times its factor. They pass through `staging`, so that
/// global memory gets whole rows.
template <class T, int head_size>
__device__ inline void store_rows(const float (&output)[head_size / 2], float2 factors,
                                  Tile<warp_rows, head_size> staging, T* first, std::int64_t stride,
                                  int present) {
  constexpr int chunks = head_size / 8;
  constexpr int rows_at_once = 32 / chunks;
  const unsigned me = lane();
  __syncwarp();
#pragma unroll
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const Word place = staging.at(me / 4, chunk) + me % 4 * 4;
    const float* four = &output[4 * chunk];
    store_shared(place, pack<T>(four[0] * factors.x, four[1] * factors.x));
    store_shared(place + 8 * 128, pack<T>(four[2] * factors.y, four[3] * factors.y));
  }
  __syncwarp();
  uint4 parts[warp_rows / rows_at_once];
#pragma unroll
  for (int pass = 0; pass < warp_rows / rows_at_once; ++pass) {
    parts[pass] = load_shared(staging.at(pass * rows_at_once + me / chunks, me % chunks));
  }
  T* target = first + me / chunks * stride + 8 * (me % chunks);
#pragma unroll
  for (int pass = 0; pass < warp_rows / rows_at_once; ++pass, target += rows_at_once * stride) {
    const int row = pass * rows_at_once + me / chunks;
    if (row < present) store_global(target, parts[pass]);
  }
  __syncwarp();
}

}  // namespace kernels::flash
