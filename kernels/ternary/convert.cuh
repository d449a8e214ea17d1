#pragma once

// Between dense values, planes, the packed form and staged activations.

#include <math_constants.h>

#include "kernels/cuda_check.hpp"
#include "kernels/ternary/launch.hpp"
#include "kernels/ternary/packed_layout.hpp"

namespace kernels::ternary {
namespace {

constexpr int convert_threads = 256;
constexpr std::uint32_t magnitude_bits = 0x7FFFFFFF;

int blocks_for(std::size_t count) { return (count + convert_threads - 1) / convert_threads; }

__device__ std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * convert_threads + threadIdx.x;
}

/// The columns of one byte of a plane.
template <class T>
struct alignas(16) Eight {
  T values[8];
};

/// Columns past the last are zeros.
template <class T>
__device__ Eight<T> load_eight(const T* row, int first, int columns) {
  if (columns % 8 == 0 && first < columns) return *reinterpret_cast<const Eight<T>*>(row + first);
  Eight<T> eight;
#pragma unroll
  for (int i = 0; i < 8; ++i) eight.values[i] = first + i < columns ? row[first + i] : T(0.0F);
  return eight;
}

/// Every thread gets the result. `slots` has one for each warp, and serves once.
template <class T, class Combine>
__device__ T over_block(T value, T* slots, Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  if (threadIdx.x % 32 == 0) slots[threadIdx.x / 32] = value;
  __syncthreads();
  value = slots[0];
  for (int warp = 1; warp < convert_threads / 32; ++warp) value = combine(value, slots[warp]);
  return value;
}

/// The largest float whose quotient by `largest` is not above the threshold. The product cannot
/// decide a tie: 0.7 × 90 is below 63 in double, but 63 / 90 rounds to the same double as 0.7.
__device__ float largest_dropped(double threshold, double largest) {
  const float nearest = threshold * largest;
  return nearest / largest > threshold ? nextafterf(nearest, 0.0F) : nearest;
}

/// A block takes a row, and reads it twice: for its maximum, and then from cache for its signs. A
/// thread makes a byte of each plane at a time.
template <class T>
__global__ void __launch_bounds__(convert_threads)
    quantize_kernel(const T* values, Planes planes, int row_bytes, double threshold) {
  __shared__ std::uint32_t maxima[convert_threads / 32];
  __shared__ double totals[convert_threads / 32];
  __shared__ int counts[convert_threads / 32];
  const std::int64_t row = blockIdx.x;
  values += row * planes.columns;

  // As integers, magnitudes keep their order, and NaN is the largest.
  std::uint32_t bits = 0;
#pragma unroll 4
  for (int byte = threadIdx.x; byte < row_bytes; byte += convert_threads) {
    const Eight<T> eight = load_eight(values, 8 * byte, planes.columns);
#pragma unroll
    for (const float value : eight.values)
      bits = max(bits, __float_as_uint(value) & magnitude_bits);
  }
  const float largest =
      __uint_as_float(over_block(bits, maxima, [](auto a, auto b) { return max(a, b); }));
  const float cut = largest_dropped(threshold, largest);

  double total = 0;
  int count = 0;
  for (int byte = threadIdx.x; byte < row_bytes; byte += convert_threads) {
    const Eight<T> eight = load_eight(values, 8 * byte, planes.columns);
    std::uint32_t plus = 0;
    std::uint32_t minus = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float value = eight.values[i];
      if (value > cut) plus |= 1U << i;
      if (value < -cut) minus |= 1U << i;
      if (fabsf(value) > cut) total += fabsf(value);
    }
    count += __popc(plus | minus);
    reinterpret_cast<std::uint8_t*>(planes.plus)[row * row_bytes + byte] = plus;
    reinterpret_cast<std::uint8_t*>(planes.minus)[row * row_bytes + byte] = minus;
  }
  const auto add = [](auto a, auto b) { return a + b; };
  total = over_block(total, totals, add);
  count = over_block(count, counts, add);
  if (threadIdx.x == 0)
    planes.scales[row] = isfinite(largest) ? total / max(count, 1) : CUDART_NAN_F;
}

/// A block takes a row.
template <class T>
__global__ void dequantize_kernel(Planes planes, int row_words, T* values) {
  const std::int64_t row = blockIdx.x;
  for (int column = threadIdx.x; column < planes.columns; column += convert_threads) {
    const std::int64_t word = row * row_words + column / 32;
    const int plus = planes.plus[word] >> column % 32 & 1;
    const int minus = planes.minus[word] >> column % 32 & 1;
    values[row * planes.columns + column] = T((plus - minus) * planes.scales[row]);
  }
}

/// A thread makes a packed word, from two words of each plane.
__global__ void repack_kernel(Planes planes, int row_words, int bands, std::int64_t count,
                              std::uint32_t* words) {
  const std::int64_t index = thread_index();
  if (index >= count) return;
  const int vector = index / vector_rows % block_vectors;
  const std::int64_t block = index / vector_rows / block_vectors;
  const int row = block % bands * band_rows + vector / 4 * vector_rows + index % vector_rows;
  std::uint32_t word = 0;
  if (row < planes.rows) {
    const std::int64_t source = std::int64_t{row} * (row_words / 2) + block / bands;
    const std::uint64_t minus = reinterpret_cast<const std::uint64_t*>(planes.minus)[source];
    const std::uint64_t kept = reinterpret_cast<const std::uint64_t*>(planes.plus)[source] | minus;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const int pair = i / 2;
      const int column = 8 * pair + vector % 4 * 2 + i % 2;
      word |= ((minus >> column & 1) << 1 | (kept >> column & 1)) << (i % 2 * 16 + 14 - 2 * pair);
    }
  }
  words[index] = word;
}

/// A thread takes eight columns. Each piece is the leading 8 bits of what the larger ones left.
template <class T>
__global__ void stage_kernel(const T* x, int rows, int columns, __nv_bfloat16* staged, int pitch) {
  const std::int64_t row = thread_index() / (pitch / 8);
  const int first = thread_index() % (pitch / 8) * 8;
  if (row >= rows) return;
  Eight<T> rest = load_eight(x + row * columns, first, columns);
#pragma unroll
  for (int piece = pieces_of<T> - 1; piece >= 0; --piece) {
    Eight<__nv_bfloat16> leading;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float value = rest.values[i];
      leading.values[i] = __float2bfloat16_rz(value);
      rest.values[i] = T(isfinite(value) ? value - __bfloat162float(leading.values[i]) : 0.0F);
    }
    *reinterpret_cast<Eight<__nv_bfloat16>*>(staged + (row * pieces_of<T> + piece) * pitch +
                                             first) = leading;
  }
}

}  // namespace

template <class T>
void launch_quantize(const T* values, const Planes& planes, double threshold, cudaStream_t stream) {
  quantize_kernel<<<planes.rows, convert_threads, 0, stream>>>(
      values, planes, 4 * words_per_row(planes.columns), threshold);
  check_cuda(cudaGetLastError(), "launching the ternary quantiser");
}

template <class T>
void launch_dequantize(const Planes& planes, T* values, cudaStream_t stream) {
  dequantize_kernel<<<planes.rows, convert_threads, 0, stream>>>(
      planes, words_per_row(planes.columns), values);
  check_cuda(cudaGetLastError(), "launching the ternary dequantiser");
}

void launch_repack(const Planes& planes, std::uint32_t* words, cudaStream_t stream) {
  const std::size_t count = packed_words(planes.rows, planes.columns);
  repack_kernel<<<blocks_for(count), convert_threads, 0, stream>>>(
      planes, words_per_row(planes.columns), divide_up(planes.rows, band_rows), count, words);
  check_cuda(cudaGetLastError(), "launching the ternary repack");
}

template <class T>
void launch_stage(const T* x, int rows, int columns, __nv_bfloat16* staged, int pitch,
                  cudaStream_t stream) {
  stage_kernel<<<blocks_for(static_cast<std::size_t>(rows) * pitch / 8), convert_threads, 0,
                 stream>>>(x, rows, columns, staged, pitch);
  check_cuda(cudaGetLastError(), "launching the staging of activations");
}

template void launch_quantize(const float*, const Planes&, double, cudaStream_t);
template void launch_quantize(const __nv_bfloat16*, const Planes&, double, cudaStream_t);
template void launch_dequantize(const Planes&, float*, cudaStream_t);
template void launch_dequantize(const Planes&, __nv_bfloat16*, cudaStream_t);
template void launch_stage(const float*, int, int, __nv_bfloat16*, int, cudaStream_t);
template void launch_stage(const __nv_bfloat16*, int, int, __nv_bfloat16*, int, cudaStream_t);

}  // namespace kernels::ternary
