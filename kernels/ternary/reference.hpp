#pragma once

// Ternary quantisation and products by their definitions, in double, with a byte for each sign.

#include <cstdint>
#include <vector>

struct CUstream_st;  // NOLINT(readability-identifier-naming): cudaStream_t points to it

namespace kernels::ternary::reference {

struct Matrix {
  int rows = 0;
  int columns = 0;
  std::vector<std::int8_t> signs;
  std::vector<double> scales;
};

Matrix quantize(const std::vector<double>& values, int columns, double threshold);

/// x × wᵀ, with w's scales.
std::vector<double> gemm(const std::vector<double>& x, const Matrix& w);

/// x × wᵀ of the signs alone.
std::vector<std::int32_t> sign_gemm(const Matrix& x, const Matrix& w);

/// `quantize` and then `gemm`, for sizes that would take the host too long. The arrays are on the
/// device, and T is float or __nv_bfloat16. Needs a build with CUDA.
template <class T>
void gemm_on_device(const T* x, int rows, const T* dense_weights, int outputs, int columns,
                    double threshold, double* y, CUstream_st* stream);

}  // namespace kernels::ternary::reference
