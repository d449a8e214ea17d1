#pragma once

// The layer's arithmetic on single values, for both of its forms.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>

#include "kernels/moe/moe.hpp"

namespace kernels::moe {

inline constexpr unsigned whole_warp = 0xFFFFFFFF;

__device__ inline std::uint32_t pack_bf16(float low, float high) {
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(low, high);
  return pair.x | static_cast<std::uint32_t>(pair.y) << 16;
}

__device__ inline float scale_of(std::uint32_t byte) { return __uint_as_float(byte << 23); }

__device__ inline float2 from_e4m3(std::uint16_t pair) {
  return __half22float2(__half2(__nv_cvt_fp8x2_to_halfraw2(pair, __NV_E4M3)));
}

/// Eight e4m3 times their scale, as eight bf16. That is exact.
__device__ inline uint4 expand_e4m3(uint2 values, std::uint32_t scale_byte) {
  const float scale = scale_of(scale_byte);
  const auto expand = [scale](std::uint32_t pair) {
    const float2 value = from_e4m3(static_cast<std::uint16_t>(pair));
    return pack_bf16(value.x * scale, value.y * scale);
  };
  return {expand(values.x), expand(values.x >> 16), expand(values.y), expand(values.y >> 16)};
}

/// Compares in place of fminf and fmaxf, which would drop a NaN.
__device__ inline float swiglu(float gate, float up, float weight) {
  constexpr float limit = 10;
  gate = gate > limit ? limit : gate;
  up = fabsf(up) > limit ? copysignf(limit, up) : up;
  return __fdividef(gate, 1 + __expf(-gate)) * up * weight;
}

/// The least scale that brings both values within 448 = 1.75 * 2^8, but no less than 2^-100.
__device__ inline std::uint32_t scale_byte_for(float a, float b) {
  const std::uint32_t largest = __float_as_uint(fmaxf(fabsf(a), fabsf(b)));
  return max((largest + 0x1FFFFF) >> 23, 35U) - 8;
}

/// Rounds both to e4m3 under the scale, and gives what they then stand for, as two bf16.
__device__ inline std::uint32_t requantise(float a, float b, std::uint32_t scale_byte) {
  const float scale = scale_of(scale_byte);
  const float inverse = scale_of(254 - scale_byte);
  const float2 rounded =
      from_e4m3(__nv_cvt_float2_to_fp8x2({a * inverse, b * inverse}, __NV_SATFINITE, __NV_E4M3));
  return pack_bf16(rounded.x * scale, rounded.y * scale);
}

/// Sums each token's parts in f32, in the order of its slots, eight columns to a thread. A token
/// with an expert that does not exist gets NaN. `part_of(slot)` gives a slot's row of bf16.
template <class PartOf>
__device__ void combine(const Shape& shape, const Tokens& tokens, PartOf part_of,
                        __nv_bfloat16* output, std::size_t thread, std::size_t threads) {
  constexpr int in_flight = 8;
  const std::size_t vectors = shape.hidden / 8;
  for (std::size_t i = thread; i < tokens.count * vectors; i += threads) {
    const int token = i / vectors;
    const int column = i - token * vectors;
    const int end = (token + 1) * shape.top_k;
    float sum[8] = {};
    for (int first = token * shape.top_k; first < end; first += in_flight) {
      int experts[in_flight];
      uint4 parts[in_flight];
#pragma unroll
      for (int j = 0; j < in_flight; ++j) {
        experts[j] = first + j < end ? tokens.experts[first + j] : masked;
      }
#pragma unroll
      for (int j = 0; j < in_flight; ++j) {
        const std::uint32_t otherwise = experts[j] == masked ? 0 : ~0U;
        parts[j] = {otherwise, otherwise, otherwise, otherwise};
        if (experts[j] >= 0 && experts[j] < shape.experts) {
          parts[j] = __ldcg(reinterpret_cast<const uint4*>(part_of(first + j)) + column);
        }
      }
#pragma unroll
      for (const uint4& part : parts) {
        const std::uint32_t pairs[] = {part.x, part.y, part.z, part.w};
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          sum[2 * j] += __uint_as_float(pairs[j] << 16);
          sum[2 * j + 1] += __uint_as_float(pairs[j] & 0xFFFF0000);
        }
      }
    }
    reinterpret_cast<uint4*>(output)[i] = {pack_bf16(sum[0], sum[1]), pack_bf16(sum[2], sum[3]),
                                           pack_bf16(sum[4], sum[5]), pack_bf16(sum[6], sum[7])};
  }
}

}  // namespace kernels::moe
