#pragma once

// Flash attention, forward: softmax(scale × Q Kᵀ) V for each head, with no length × length buffer.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <optional>

#include "kernels/attention/shape.hpp"

namespace kernels {

/// The distances between an array's batches, heads and positions, in elements.
struct AttentionStrides {
  std::int64_t batch;
  std::int64_t head;
  std::int64_t position;
};

/// Vectors of `head_size` elements in device memory. Without strides the array is dense, in the
/// order [batch][head][position][head_size].
template <class T>
struct AttentionArray {
  AttentionArray(T* first, std::optional<AttentionStrides> distances = {})
      : data(first), strides(distances) {}

  T* data;
  std::optional<AttentionStrides> strides;
};

enum class AttentionPath {
  automatic,  ///< hopper where it can run and the length is over 64, else portable
  hopper,     ///< wgmma and TMA: bf16 and fp16, on compute capability 9.0
  portable,   ///< every type, on compute capability 8.0 and later
};

struct AttentionOptions {
  /// Positive. Default: 1 / √head_size.
  std::optional<float> scale{};
  AttentionPath path = AttentionPath::automatic;
};

/// Queues one kernel, which a graph may capture; nothing is allocated or waited for. Throws
/// std::invalid_argument for what it cannot compute, and std::runtime_error if CUDA fails.
void attention(const AttentionShape& shape, AttentionArray<const __nv_bfloat16> queries,
               AttentionArray<const __nv_bfloat16> keys, AttentionArray<const __nv_bfloat16> values,
               AttentionArray<__nv_bfloat16> output, cudaStream_t stream,
               const AttentionOptions& options = {});

void attention(const AttentionShape& shape, AttentionArray<const __half> queries,
               AttentionArray<const __half> keys, AttentionArray<const __half> values,
               AttentionArray<__half> output, cudaStream_t stream,
               const AttentionOptions& options = {});

void attention(const AttentionShape& shape, AttentionArray<const float> queries,
               AttentionArray<const float> keys, AttentionArray<const float> values,
               AttentionArray<float> output, cudaStream_t stream,
               const AttentionOptions& options = {});

}  // namespace kernels
