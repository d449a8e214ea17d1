#pragma once

#include <cuda_bf16.h>

#include "kernels/cuda_check.hpp"
#include "kernels/ternary/reference.hpp"

namespace kernels::ternary::reference {
namespace {

constexpr int lanes = 32;

template <class T>
__device__ double widen(T value) {
  return static_cast<float>(value);
}

__device__ double sum_of_lanes(double value) {
  for (int distance = 1; distance < lanes; distance *= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

/// A warp takes an output, and its lanes deal out the columns.
template <class T>
__global__ void reference_kernel(const T* x, int rows, const T* weights, std::int64_t columns,
                                 double threshold, double* y) {
  weights += blockIdx.x * columns;
  double largest = 0;
  for (int k = threadIdx.x; k < columns; k += lanes)
    largest = fmax(largest, fabs(widen(weights[k])));
  for (int lane = 0; lane < lanes; ++lane) largest = fmax(largest, __shfl_sync(~0U, largest, lane));

  const auto kept = [&](double weight) {
    return largest > 0 && fabs(weight) / largest > threshold;
  };
  double total = 0;
  double count = 0;
  for (int k = threadIdx.x; k < columns; k += lanes) {
    if (!kept(widen(weights[k]))) continue;
    total += fabs(widen(weights[k]));
    count += 1;
  }
  const double scale = sum_of_lanes(total) / fmax(sum_of_lanes(count), 1.0);

  for (std::int64_t row = 0; row < rows; ++row) {
    double sum = 0;
#pragma unroll 8
    for (int k = threadIdx.x; k < columns; k += lanes) {
      const double weight = widen(weights[k]);
      const double sign = kept(weight) ? copysign(1.0, weight) : 0.0;
      sum += sign * widen(x[row * columns + k]);
    }
    sum = sum_of_lanes(sum);
    if (threadIdx.x == 0) y[row * gridDim.x + blockIdx.x] = scale * sum;
  }
}

}  // namespace

template <class T>
void gemm_on_device(const T* x, int rows, const T* dense_weights, int outputs, int columns,
                    double threshold, double* y, cudaStream_t stream) {
  reference_kernel<<<outputs, lanes, 0, stream>>>(x, rows, dense_weights, columns, threshold, y);
  check_cuda(cudaGetLastError(), "launching the ternary reference");
}

template void gemm_on_device(const float*, int, const float*, int, int, double, double*,
                             cudaStream_t);
template void gemm_on_device(const __nv_bfloat16*, int, const __nv_bfloat16*, int, int, double,
                             double*, cudaStream_t);

}  // namespace kernels::ternary::reference
