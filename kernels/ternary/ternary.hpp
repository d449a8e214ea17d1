#pragma once

// Ternary matrices on the GPU. Arrays are in its memory, dense, row-major and aligned to 16 bytes,
// and one that a call writes overlaps no other. Every call only queues work, and can be captured in
// a graph. Bad input throws std::invalid_argument; a failed launch, or a GPU that cannot run the
// kernel, throws std::runtime_error.

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "kernels/ternary/matrix.hpp"

namespace kernels::ternary {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, __nv_bfloat16>;

/// Keeps the sign of each value whose magnitude, divided by the largest of its row, is above
/// `threshold` in double. So a value of exactly 0.7 of the largest is dropped at 0.7, though not at
/// 0.7F, which is a smaller number. A row's scale is the mean magnitude of those kept: 0 for a row
/// of zeros, and NaN for a row that holds a NaN or an infinity, of which nothing is kept.
template <Real T>
void quantize(const T* values, const Planes& planes, cudaStream_t stream,
              double threshold = default_threshold);

/// Writes each sign times its row's scale.
template <Real T>
void dequantize(const Planes& planes, T* values, cudaStream_t stream);

/// Fills `words`. The result refers to them and to the planes' scales, and not to the planes.
Packed repack(const Planes& planes, std::uint32_t* words, cudaStream_t stream);

enum class Kernel {
  automatic,  ///< whichever should be fastest for the shape
  thin,       ///< made for few rows; compute capability 8.0 and later
  tiled,      ///< made for many rows; compute capability 9.0
};

struct GemmOptions {
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  Kernel kernel = Kernel::automatic;
};

/// What `gemm` needs for an x of this shape. 0 for bf16 with a multiple of 8 columns.
template <Real T>
std::size_t workspace_bytes(int rows, int columns);

/// y [rows, w.rows] = x [rows, w.columns] × wᵀ, with w's scales. Sums are kept in f32.
template <Real T>
void gemm(const T* x, int rows, const Packed& w, T* y, cudaStream_t stream,
          const GemmOptions& options = {});

/// y [x.rows, w.rows] = x × wᵀ of the signs alone, exactly. The real product is that times the
/// scales of the two rows. Compute capability 8.0 and later.
void popcount_gemm(const Planes& x, const Planes& w, std::int32_t* y, cudaStream_t stream);

}  // namespace kernels::ternary
