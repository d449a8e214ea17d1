#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <stdexcept>

#include "kernels/attention/reference.hpp"
#include "kernels/cuda_check.hpp"

namespace kernels {
namespace {

constexpr int warps = 8;
constexpr int parts = 4;

// A warp takes one query, and lane l its elements l, l + 32 and so on. One pass over the keys finds
// the greatest logit, and a second sums.
template <class T>
__global__ void reference_rows(AttentionShape shape, AttentionRows rows, const T* queries,
                               const T* keys, const T* values, double scale, double* output) {
  const std::size_t place = std::size_t{blockIdx.x} * warps + threadIdx.y;
  if (place >= rows.count) return;
  const std::size_t row = rows.first + place;
  const auto element = [&](const T* array, std::size_t vector, int part) -> double {
    const int i = threadIdx.x + 32 * part;
    return i < shape.head_size ? static_cast<float>(array[vector * shape.head_size + i]) : 0;
  };
  double query[parts];
  for (int part = 0; part < parts; ++part) query[part] = element(queries, row, part);
  const auto logit = [&](std::size_t key) {
    double dot = 0;
    for (int part = 0; part < parts; ++part) dot += query[part] * element(keys, key, part);
    for (int gap = 16; gap > 0; gap /= 2) dot += __shfl_xor_sync(0xFFFFFFFF, dot, gap);
    return __dmul_rn(scale, dot);  // never fused, so that both passes round alike
  };

  const std::size_t first = row / shape.length / (shape.heads / shape.key_heads) * shape.length;
  const std::size_t end = first + (shape.causal ? row % shape.length + 1 : shape.length);
  double greatest = -INFINITY;
#pragma unroll 1
  for (std::size_t key = first; key < end; ++key) greatest = fmax(greatest, logit(key));
  double total = 0;
  double sums[parts] = {};
#pragma unroll 1
  for (std::size_t key = first; key < end; ++key) {
    const double weight = exp(logit(key) - greatest);
    total += weight;
    for (int part = 0; part < parts; ++part) sums[part] += weight * element(values, key, part);
  }
  for (int part = 0; part < parts; ++part) {
    const int i = threadIdx.x + 32 * part;
    if (i < shape.head_size) output[place * shape.head_size + i] = sums[part] / total;
  }
}

}  // namespace

template <class T>
void reference_attention(const AttentionShape& shape, const T* queries, const T* keys,
                         const T* values, double scale, double* output, cudaStream_t stream,
                         std::optional<AttentionRows> only) {
  if (shape.head_size < 1 || shape.head_size > 32 * parts) {
    throw std::invalid_argument("reference_attention: the head size must be from 1 to 128");
  }
  const std::size_t all = shape.query_count() / shape.head_size;
  const AttentionRows rows = only.value_or(AttentionRows{0, all});
  if (rows.first > all || rows.count > all - rows.first) {
    throw std::invalid_argument("reference_attention: the rows lie outside the output");
  }
  reference_rows<<<(rows.count + warps - 1) / warps, dim3(32, warps), 0, stream>>>(
      shape, rows, queries, keys, values, scale, output);
  check_cuda(cudaGetLastError(), "reference_attention: the launch");
}

template void reference_attention(const AttentionShape&, const __nv_bfloat16*, const __nv_bfloat16*,
                                  const __nv_bfloat16*, double, double*, cudaStream_t,
                                  std::optional<AttentionRows>);
template void reference_attention(const AttentionShape&, const __half*, const __half*,
                                  const __half*, double, double*, cudaStream_t,
                                  std::optional<AttentionRows>);
template void reference_attention(const AttentionShape&, const float*, const float*, const float*,
                                  double, double*, cudaStream_t, std::optional<AttentionRows>);

}  // namespace kernels
