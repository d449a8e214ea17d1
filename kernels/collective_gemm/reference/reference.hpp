#pragma once

// The same mathematics in double, with no mesh, no library and no code of the kernels. It runs
// where its operands are: on the host, or in plain kernels on the default stream.
//
// Beside each exact value it works out how far a correct bf16 implementation can be from it. That
// allowance is the worst case of the last operation's own roundings, plus 8 standard deviations of
// the error that came in through its operands and its f32 sums. Worst cases cannot be chained: each
// GEMM would widen them by the root of its length, until any result passed. Deviations can, if
// weights and upstream gradients have random signs, so that errors add up as independent ones do.

#include <cuda_bf16.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace kernels::collective_gemm::reference {

/// Row-major arrays that a kernel can be given.
struct Elements {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  const __nv_bfloat16* inputs = nullptr;  ///< if set, these are the values, and have no error
  double* values = nullptr;
  float* allowances = nullptr;
  float* variances = nullptr;  ///< of the whole error, for the next operation
};

/// Copies share their memory.
struct Matrix : Elements {
  std::int64_t size() const { return rows * columns; }

  bool on_device = false;
  std::shared_ptr<void> memory;
};

/// Refers to `inputs` on the device, which must outlive it.
Matrix on_device(const __nv_bfloat16* inputs, std::int64_t rows, std::int64_t columns);
Matrix on_host(const std::vector<double>& values, std::int64_t rows, std::int64_t columns);

/// Part `index` of `parts` equal ones.
struct Share {
  int index = 0;
  int parts = 1;
};

/// A rank's part of a [batch, rows, columns] array.
struct Cut {
  Share batch;
  Share rows;
  Share columns;
};

/// `whole` stacks `batch` matrices.
Matrix part(const Matrix& whole, std::int64_t batch, const Cut& cut);

/// x × w + bias in bf16. Each of `ranks` rounds the sum of its share of the terms, and those are
/// added in bf16, in any order.
Matrix linear(const Matrix& x, const Matrix& w, const std::optional<Matrix>& bias, int ranks);
/// dy × wᵀ, rounded in the same way.
Matrix input_gradient(const Matrix& dy, const Matrix& w, int ranks);
/// xᵀ × dy, in f32.
Matrix weight_gradient(const Matrix& x, const Matrix& dy);
/// In f32.
Matrix column_sums(const Matrix& matrix);

Matrix gelu(const Matrix& x);
Matrix gelu_gradient(const Matrix& x, const Matrix& dy);

/// `x`, `gamma` and `beta` must have no error.
struct Norm {
  bool centred;  ///< LayerNorm, and not RMSNorm
  double epsilon;
  Matrix gamma;
  std::optional<Matrix> beta;

  struct Gradients {
    Matrix x, gamma, beta;
  };

  Matrix forward(const Matrix& x) const;
  Gradients backward(const Matrix& x, const Matrix& dy) const;
};

struct Block {
  Norm norm;
  Matrix w1;
  std::optional<Matrix> b1;
  Matrix w2;
  std::optional<Matrix> b2;
  int ranks;  ///< tensor-parallel, for the roundings alone

  struct Gradients {
    Norm::Gradients norm;  ///< with that of x
    Matrix w1, b1, w2, b2;
  };

  Matrix forward(const Matrix& x) const;
  Gradients backward(const Matrix& x, const Matrix& dy) const;
};

}  // namespace kernels::collective_gemm::reference
