#pragma once

// Reading and writing a reference's elements, on the host and the device alike.

#include <cuda_runtime.h>

#include <cmath>

#include "kernels/collective_gemm/reference/reference.hpp"
#include "kernels/cuda_check.hpp"

#define ANYWHERE __host__ __device__

namespace kernels::collective_gemm::reference {

using Index = std::int64_t;

constexpr double bf16_rounding = 0x1p-8;  // the most, relative to the value
constexpr double deviations = 8;          // exceeded once in 10¹³ elements, at most

ANYWHERE inline double square(double value) { return value * value; }

ANYWHERE inline double value_at(const Elements& m, Index i) {
  return m.inputs != nullptr ? static_cast<float>(m.inputs[i]) : m.values[i];
}
ANYWHERE inline double variance_at(const Elements& m, Index i) {
  return m.inputs != nullptr ? 0 : m.variances[i];
}

/// The errors that an operation adds. Each is taken to be uniform within its limit.
struct Roundings {
  double worst = 0;
  double variance = 0;
  int depth = 0;

  /// `times` roundings to bf16, one after another, of values up to `size`.
  ANYWHERE Roundings& to_bf16(double size, int times = 1) {
    worst += times * bf16_rounding * std::fabs(size);
    variance += times * square(bf16_rounding * size) / 3;
    depth += times;
    return *this;
  }

  ANYWHERE Roundings& of_at_most(double error) {
    worst += error;
    variance += square(error) / 3;
    return *this;
  }
};

ANYWHERE inline void store(const Elements& m, Index i, double value, double inherited_variance,
                           const Roundings& own) {
  // What gets rounded is the computed value, so each rounding can enlarge the errors before it.
  const double growth = 1 / (1 - own.depth * bf16_rounding);
  m.values[i] = value;
  m.allowances[i] = (own.worst + deviations * std::sqrt(inherited_variance)) * growth;
  m.variances[i] = inherited_variance + own.variance;
}

/// Uninitialised, in the same kind of memory as `like`.
Matrix allocate(const Matrix& like, Index rows, Index columns);

/// Throws std::invalid_argument unless `matrix` has this shape, and lies where `other` does.
void require_match(const Matrix& matrix, Index rows, Index columns, const Matrix& other);

template <class Work>
__global__ void each_kernel(Index count, Work work) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) work(i);
}

/// Calls `work(0)` to `work(count - 1)` where `place` lies.
template <class Work>
void each(const Matrix& place, Index count, Work work) {
  if (place.on_device) {
    each_kernel<<<(count + 127) / 128, 128>>>(count, work);
    check_cuda(cudaGetLastError(), "a reference's launch");
  } else {
    for (Index i = 0; i < count; ++i) work(i);
  }
}

}  // namespace kernels::collective_gemm::reference
