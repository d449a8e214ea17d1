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

__device__ inline void add_bf16(float (&sums)[8], uint4 values) {
  const std::uint32_t pairs[] = {values.x, values.y, values.z, values.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    sums[2 * i] += __uint_as_float(pairs[i] << 16);
    sums[2 * i + 1] += __uint_as_float(pairs[i] & 0xFFFF0000);
  }
}

/// Sums each token's parts in f32, in the order of its slots. A thread has eight columns in each
/// half of the row. A token with an expert that does not exist gets NaN. `part_of(slot)` gives a
/// slot's row of bf16.
template <class PartOf>
__device__ void combine(const Shape& shape, const Tokens& tokens, PartOf part_of,
                        __nv_bfloat16* output, std::size_t thread, std::size_t threads) {
  constexpr int in_flight = 8;
  const std::size_t half = shape.hidden / 16;
  for (std::size_t i = thread; i < tokens.count * half; i += threads) {
    const int token = i / half;
    const int column = i - token * half;
    const int end = (token + 1) * shape.top_k;
    float sums[2][8] = {};
    for (int first = token * shape.top_k; first < end; first += in_flight) {
      int experts[in_flight];
      uint4 parts[in_flight][2];
#pragma unroll
      for (int j = 0; j < in_flight; ++j) {
        experts[j] = first + j < end ? __ldg(&tokens.experts[first + j]) : masked;
      }
#pragma unroll
      for (int j = 0; j < in_flight; ++j) {
        const std::uint32_t otherwise = experts[j] == masked ? 0 : ~0U;
        parts[j][0] = parts[j][1] = {otherwise, otherwise, otherwise, otherwise};
        if (experts[j] >= 0 && experts[j] < shape.experts) {
          const uint4* const part = reinterpret_cast<const uint4*>(part_of(first + j)) + column;
          parts[j][0] = __ldcg(part);
          parts[j][1] = __ldcg(part + half);
        }
      }
#pragma unroll
      for (const auto& part : parts) {
        add_bf16(sums[0], part[0]);
        add_bf16(sums[1], part[1]);
      }
    }
    uint4* target = reinterpret_cast<uint4*>(output) + 2 * token * half + column;
#pragma unroll
    for (const auto& sum : sums) {
      *target = {pack_bf16(sum[0], sum[1]), pack_bf16(sum[2], sum[3]), pack_bf16(sum[4], sum[5]),
                 pack_bf16(sum[6], sum[7])};
      target += half;
    }
  }
}

}  // namespace kernels::moe
