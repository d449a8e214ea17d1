#pragma once

// The kernels between the GEMMs, each on one rank. They compute in f32, give the same bits in every
// launch, and refuse bad arguments with std::invalid_argument before they launch.

#include <cuda_runtime_api.h>

#include "kernels/collective_gemm/arguments.hpp"

namespace kernels::collective_gemm {

enum class NormKind {
  rms,    ///< x / sqrt(mean(x²) + epsilon) × gamma + beta
  layer,  ///< the same, once the row's mean is taken from x
};

/// Over each row of [rows, hidden]. `hidden` is a multiple of 8, up to 16384, and the bf16 arrays
/// are aligned to 16 bytes.
struct Norm {
  NormKind kind = NormKind::rms;
  std::int64_t rows = 0;
  std::int64_t hidden = 0;
  float epsilon = 1e-5F;
};

/// What the backward pass needs of a row.
struct alignas(8) RowStatistics {
  float mean;   ///< 0 under NormKind::rms
  float scale;  ///< 1 / sqrt(variance + epsilon)
};

struct NormGradients {
  bf16* x = nullptr;
  float* gamma = nullptr;
  float* beta = nullptr;  ///< may be null
};

void require_valid(const Norm& norm);

/// `beta` may be null.
void norm_forward(const Norm& norm, const bf16* x, const bf16* gamma, const bf16* beta, bf16* y,
                  RowStatistics* statistics, cudaStream_t stream);

std::size_t norm_backward_workspace_bytes(const Norm& norm);
void norm_backward(const Norm& norm, const bf16* x, const bf16* gamma,
                   const RowStatistics* statistics, const bf16* dy, const NormGradients& out,
                   Workspace workspace, cudaStream_t stream);

/// The exact GELU, x × Φ(x), of any count of elements aligned to 16 bytes. `y` may be `x`, and `dx`
/// may be `dy`.
void gelu_forward(const bf16* x, bf16* y, std::int64_t count, cudaStream_t stream);
void gelu_backward(const bf16* x, const bf16* dy, bf16* dx, std::int64_t count,
                   cudaStream_t stream);

/// The gradient of a bias. Any width and alignment will do.
std::size_t column_sums_workspace_bytes(std::int64_t rows, std::int64_t columns);
void column_sums(const bf16* matrix, std::int64_t rows, std::int64_t columns, float* sums,
                 Workspace workspace, cudaStream_t stream);

}  // namespace kernels::collective_gemm
