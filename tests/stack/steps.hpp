#pragma once

// The small kernels between a layer's attention and its experts.

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/moe/moe.hpp"

namespace stack {

inline constexpr kernels::moe::Shape shape{4096, 1024, 64, 4, 256};
inline constexpr int tokens = shape.max_tokens;

/// x = (x + update), scaled to a root mean square of 1 for each token.
void add_and_normalise(__nv_bfloat16* x, const __nv_bfloat16* update, cudaStream_t stream);

/// To e4m3, with the scale 2^-4 for every block.
void quantise(const __nv_bfloat16* x, std::uint8_t* values, std::uint8_t* scales,
              cudaStream_t stream);

/// Each token takes the experts e with the largest x[e] + popularity[e], with equal weights.
void route(const __nv_bfloat16* x, const float* popularity, std::int32_t* experts, float* weights,
           cudaStream_t stream);

}  // namespace stack
