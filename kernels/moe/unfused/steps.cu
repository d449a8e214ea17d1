#include "kernels/cuda_check.hpp"
#include "kernels/moe/arithmetic.cuh"
#include "kernels/moe/unfused/steps.hpp"

namespace kernels::moe {
namespace {

constexpr int threads = 256;

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), std::size_t items, cudaStream_t stream,
            Arguments... arguments) {
  if (items == 0) return;
  kernel<<<(items + threads - 1) / threads, threads, 0, stream>>>(arguments...);
  check_cuda(cudaGetLastError(), "a launch of the unfused mixture of experts");
}

__device__ std::size_t item() { return std::size_t{blockIdx.x} * threads + threadIdx.x; }

__device__ float from_e2m1(std::uint32_t bits) {
  const int exponent = bits >> 1 & 3;
  const float size = exponent == 0 ? 0.5F * (bits & 1) : 0.25F * ((2 + (bits & 1)) << exponent);
  return (bits & 8) != 0 ? -size : size;
}

/// A thread expands eight weights.
__global__ void expand_fp4(Fp4Matrices matrices, std::size_t words, uint4* weights) {
  const std::size_t i = item();
  if (i >= words) return;
  const std::uint32_t word = reinterpret_cast<const std::uint32_t*>(matrices.values)[i];
  const float scale = scale_of(matrices.scales[i / 4]);
  const auto pair = [&](int shift) {
    return pack_bf16(from_e2m1(word >> shift) * scale, from_e2m1(word >> (shift + 4)) * scale);
  };
  weights[i] = {pair(0), pair(8), pair(16), pair(24)};
}

__global__ void count_slots(Shape shape, Tokens tokens, std::int32_t* tally, std::int32_t* places) {
  const int slot = item();
  if (slot >= tokens.count * shape.top_k) return;
  const int expert = tokens.experts[slot];
  if (expert >= 0 && expert < shape.experts) {
    places[slot] = atomicAdd(&tally[expert], 1);
  } else if (expert != masked) {
    atomicMax(&tally[shape.experts], slot + 1);
  }
}

/// A warp writes a message.
__global__ void copy_slots(Shape shape, Tokens tokens, const std::int32_t* tally,
                           std::int32_t* places, std::byte* messages, std::size_t bytes) {
  const int slot = item() / 32;
  const int lane = threadIdx.x % 32;
  if (slot >= tokens.count * shape.top_k) return;
  const int expert = tokens.experts[slot];
  if (expert < 0 || expert >= shape.experts) return;
  int place = lane == 0 ? places[slot] : 0;
  for (int other = lane; other < expert; other += 32) place += tally[other];
  for (int distance = 1; distance < 32; distance *= 2) {
    place += __shfl_xor_sync(whole_warp, place, distance);
  }

  auto* const message = reinterpret_cast<uint2*>(messages + place * bytes);
  const std::size_t token = slot / shape.top_k;
  const int values = shape.hidden / 8;
  const int scales = values / block_size;
#pragma unroll 8
  for (int i = lane; i < values; i += 32) {
    message[i] = __ldg(reinterpret_cast<const uint2*>(tokens.values) + token * values + i);
  }
  for (int i = lane; i < scales; i += 32) {
    message[values + i] = __ldg(reinterpret_cast<const uint2*>(tokens.scales) + token * scales + i);
  }
  if (lane == 0) {
    message[values + scales] = {__float_as_uint(tokens.weights[slot]), 0};
    places[slot] = place;
  }
}

/// A block expands a row.
__global__ void expand_fp8(int hidden, const std::byte* messages, std::size_t bytes, uint4* x) {
  const std::byte* const message = messages + blockIdx.x * bytes;
  x += std::size_t{blockIdx.x} * (hidden / 8);
#pragma unroll 2
  for (int i = threadIdx.x; i < hidden / 8; i += threads) {
    x[i] = expand_e4m3(__ldg(reinterpret_cast<const uint2*>(message) + i),
                       __ldg(reinterpret_cast<const std::uint8_t*>(message) + hidden + i / 4));
  }
}

/// A block has a row. A thread has four channels at a time, so eight threads share a scale.
__global__ void activate(int intermediate, const float4* gate_and_up, const std::byte* messages,
                         std::size_t bytes, uint2* h) {
  const std::size_t row = blockIdx.x;
  const int vectors = intermediate / 4;
  const float weight = *reinterpret_cast<const float*>(messages + (row + 1) * bytes - 8);
  for (int i = threadIdx.x; i < vectors; i += threads) {
    const float4 gate = __ldg(&gate_and_up[2 * row * vectors + i]);
    const float4 up = __ldg(&gate_and_up[(2 * row + 1) * vectors + i]);
    const float4 value{swiglu(gate.x, up.x, weight), swiglu(gate.y, up.y, weight),
                       swiglu(gate.z, up.z, weight), swiglu(gate.w, up.w, weight)};
    std::uint32_t scale = max(scale_byte_for(value.x, value.y), scale_byte_for(value.z, value.w));
    for (int distance = 1; distance < 8; distance *= 2) {
      scale = max(scale, __shfl_xor_sync(whole_warp, scale, distance));
    }
    h[row * vectors + i] = {requantise(value.x, value.y, scale),
                            requantise(value.z, value.w, scale)};
  }
}

__global__ void sum(Shape shape, Tokens tokens, const std::int32_t* places,
                    const __nv_bfloat16* parts, __nv_bfloat16* output) {
  const auto part_of = [&](int slot) {
    return parts + static_cast<std::size_t>(places[slot]) * shape.hidden;
  };
  combine(shape, tokens, part_of, output, item(), std::size_t{gridDim.x} * threads);
}

__global__ void total(int experts, const std::int32_t* tallies, int rank, int world_size,
                      std::int32_t* expert_counts) {
  const int own_experts = experts / world_size;
  const int expert = item();
  if (expert >= own_experts) return;
  int count = 0;
  for (int source = 0; source < world_size; ++source) {
    count += tallies[source * (experts + 1) + rank * own_experts + expert];
  }
  expert_counts[expert] = count;
}

}  // namespace

void expand_weights(const Fp4Matrices& matrices, std::size_t elements, __nv_bfloat16* weights,
                    cudaStream_t stream) {
  launch(expand_fp4, elements / 8, stream, matrices, elements / 8,
         reinterpret_cast<uint4*>(weights));
}

void tally_routes(const Shape& shape, const Tokens& tokens, std::int32_t* tally,
                  std::int32_t* places, cudaStream_t stream) {
  check_cuda(cudaMemsetAsync(tally, 0, (shape.experts + 1) * sizeof *tally, stream),
             "cudaMemsetAsync");
  launch(count_slots, tokens.count * shape.top_k, stream, shape, tokens, tally, places);
}

void write_messages(const Shape& shape, const Tokens& tokens, const std::int32_t* tally,
                    std::int32_t* places, std::byte* messages, cudaStream_t stream) {
  launch(copy_slots, std::size_t{32} * tokens.count * shape.top_k, stream, shape, tokens, tally,
         places, messages, message_bytes(shape));
}

void expand_messages(const Shape& shape, const std::byte* messages, int rows, __nv_bfloat16* x,
                     cudaStream_t stream) {
  launch(expand_fp8, std::size_t{threads} * rows, stream, shape.hidden, messages,
         message_bytes(shape), reinterpret_cast<uint4*>(x));
}

void activate_rows(const Shape& shape, const float* gate_and_up, const std::byte* messages,
                   int rows, __nv_bfloat16* h, cudaStream_t stream) {
  launch(activate, std::size_t{threads} * rows, stream, shape.intermediate,
         reinterpret_cast<const float4*>(gate_and_up), messages, message_bytes(shape),
         reinterpret_cast<uint2*>(h));
}

void sum_parts(const Shape& shape, const Tokens& tokens, const std::int32_t* places,
               const __nv_bfloat16* parts, __nv_bfloat16* output, cudaStream_t stream) {
  launch(sum, static_cast<std::size_t>(tokens.count) * shape.hidden / 16, stream, shape, tokens,
         places, parts, output);
}

void total_tallies(const Shape& shape, const std::int32_t* tallies, int rank, int world_size,
                   std::int32_t* expert_counts, cudaStream_t stream) {
  launch(total, shape.experts / world_size, stream, shape.experts, tallies, rank, world_size,
         expert_counts);
}

}  // namespace kernels::moe
