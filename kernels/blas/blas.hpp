#pragma once

// Products of row-major bf16 matrices on cuBLASLt, accumulated in f32.

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>

namespace kernels {

/// C [m, n] = A [m, k] × B [k, n]. Strides count elements, and 0 means densely packed.
struct Matmul {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool transpose_a = false;  ///< A is stored as [k, m]
  bool transpose_b = false;  ///< B is stored as [n, k]
  std::int64_t lda = 0;      ///< from one stored row to the next
  std::int64_t ldb = 0;
  std::int64_t ldc = 0;
  bool accumulate = false;  ///< adds to C in place of overwriting it
  int batches = 1;
  std::int64_t stride_a = 0;  ///< from one batch to the next, or `shared`
  std::int64_t stride_b = 0;
  std::int64_t stride_c = 0;

  /// As `stride_a` or `stride_b`: every batch reads the same matrix.
  static constexpr std::int64_t shared = -1;
};

/// `shape` with its default strides spelled out. Throws std::invalid_argument for a
/// negative size, a `k` of 0, or rows or batches of C that would overlap.
Matmul resolved(Matmul shape);

/// A cuBLASLt handle on the current device, with 32 MiB of workspace and a plan for each shape and
/// alignment that it has seen. Calls share the workspace, so they must not run at the same time on
/// the GPU: give each stream and each thread its own. They never wait, and can be captured.
class Blas {
 public:
  Blas();
  Blas(Blas&&) noexcept;
  Blas& operator=(Blas&&) noexcept;
  ~Blas();

  /// `bias`, if given, has n elements and is added to every row of every batch. Partial sums stay
  /// in f32 also where k is split. An m, n or `batches` of 0 does nothing. Throws
  /// std::invalid_argument for a bad shape or a null matrix, and std::runtime_error if cuBLASLt
  /// fails.
  void matmul(const Matmul& shape, const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* c,
              cudaStream_t stream, const __nv_bfloat16* bias = nullptr);
  void matmul(const Matmul& shape, const __nv_bfloat16* a, const __nv_bfloat16* b, float* c,
              cudaStream_t stream, const float* bias = nullptr);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace kernels
