#pragma once

// The unfused layer's kernels: all that is neither NCCL nor a GEMM.

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/moe/moe.hpp"

namespace kernels::moe {

/// A message is a slot's token: its values, its scales, and the routing weight in 8 bytes.
inline std::size_t message_bytes(const Shape& shape) {
  return shape.hidden + shape.hidden / block_size + 8;
}

void expand_weights(const Fp4Matrices& matrices, std::size_t elements, __nv_bfloat16* weights,
                    cudaStream_t stream);

/// `tally` gets the number of slots for each expert, and then 1 + a slot that names none, or 0.
/// `places` gets each slot's place among those for its expert.
void tally_routes(const Shape& shape, const Tokens& tokens, std::int32_t* tally,
                  std::int32_t* places, cudaStream_t stream);

/// Sorted by expert. `places` becomes each slot's place among all the messages.
void write_messages(const Shape& shape, const Tokens& tokens, const std::int32_t* tally,
                    std::int32_t* places, std::byte* messages, cudaStream_t stream);

void expand_messages(const Shape& shape, const std::byte* messages, int rows, __nv_bfloat16* x,
                     cudaStream_t stream);

void activate_rows(const Shape& shape, const float* gate_and_up, const std::byte* messages,
                   int rows, __nv_bfloat16* h, cudaStream_t stream);

void sum_parts(const Shape& shape, const Tokens& tokens, const std::int32_t* places,
               const __nv_bfloat16* parts, __nv_bfloat16* output, cudaStream_t stream);

/// From every rank's tally to the counts of this rank's experts.
void total_tallies(const Shape& shape, const std::int32_t* tallies, int rank, int world_size,
                   std::int32_t* expert_counts, cudaStream_t stream);

}  // namespace kernels::moe
