#pragma once

// Attention by its definition, in double precision, for dense arrays. It shares no code with the
// fast kernels.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "kernels/attention/shape.hpp"

namespace kernels {

/// On one core of the host. Throws std::invalid_argument if an array does not fit the shape.
std::vector<double> reference_attention(const AttentionShape& shape,
                                        const std::vector<double>& queries,
                                        const std::vector<double>& keys,
                                        const std::vector<double>& values, double scale);

/// A stretch of the output's vectors, counted through all batches and heads.
struct AttentionRows {
  std::size_t first;
  std::size_t count;
};

/// On the GPU, for shapes that would take the host too long. T is bf16, fp16 or f32, and the head
/// size at most 128. Given `only`, it computes those rows, and `output` holds no others.
template <class T>
void reference_attention(const AttentionShape& shape, const T* queries, const T* keys,
                         const T* values, double scale, double* output, cudaStream_t stream,
                         std::optional<AttentionRows> only = {});

}  // namespace kernels
