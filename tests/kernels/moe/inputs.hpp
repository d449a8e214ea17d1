#pragma once

// Random weights and tokens, and the check against the reference.

#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <muster/cuda.hpp>

#include "kernels/moe/reference.hpp"

namespace moe_test {

namespace moe = kernels::moe;
using muster::Buffer;
using Bytes = std::vector<std::uint8_t>;

/// Every rank's weights. The scales put some of the gates and ups beyond the limit of 10.
class Model {
 public:
  /// `shift` raises the exponents of W1's scales.
  explicit Model(const moe::Shape& model_shape, int shift = 0) : shape(model_shape) {
    const int world_size = muster::world().size();
    const std::size_t w2 = moe::w2_elements(shape) * (shape.experts / world_size);
    const int top = 128 - std::ilogb(shape.hidden) / 2 + shift;
    const muster::RandomDraw<std::uint8_t> draws[] = {
        muster::RandomDraw<std::uint8_t>(w2),
        muster::RandomDraw<std::uint8_t>(w2 / 16, muster::uniform(top - 2, top)),
        muster::RandomDraw<std::uint8_t>(w2 / 2),
        muster::RandomDraw<std::uint8_t>(w2 / 32, muster::uniform(118, 122))};
    for (const auto& draw : draws) own_.push_back(draw.on_device(muster::world().rank()));
    for (int rank = 0; rank < world_size; ++rank) {
      for (const auto& draw : draws) all_.push_back(draw.on_device(rank).to_host());
    }
  }

  moe::Weights on_device() const { return weights_in(own_, 0); }

  std::vector<moe::Weights> on_host() const {
    std::vector<moe::Weights> weights(muster::world().size());
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = weights_in(all_, 4 * i);
    return weights;
  }

  const moe::Shape shape;

 private:
  template <class Array>
  static moe::Weights weights_in(const std::vector<Array>& arrays, std::size_t at) {
    return {{arrays[at].data(), arrays[at + 1].data()},
            {arrays[at + 2].data(), arrays[at + 3].data()}};
  }

  std::vector<Buffer<std::uint8_t>> own_;
  std::vector<Bytes> all_;
};

/// [tokens, top_k] of experts.
using Routing = std::vector<std::int32_t>;

/// Each token gets different experts, and each slot is masked with the given chance.
inline Routing random_routing(const moe::Shape& shape, int tokens, float masked_share = 0) {
  const std::size_t slots = static_cast<std::size_t>(tokens) * shape.top_k;
  auto routing = muster::random_vector<std::int32_t>(slots, muster::uniform(0, shape.experts - 1));
  const auto chances = muster::random_vector<float>(slots, muster::uniform(0, 1));
  for (std::size_t slot = 0; slot < slots; ++slot) {
    std::int32_t* const own = &routing[slot];
    while (std::find(own - slot % shape.top_k, own, *own) != own) *own = (*own + 1) % shape.experts;
    if (chances[slot] < masked_share) *own = moe::masked;
  }
  return routing;
}

/// One call's inputs and outputs on this rank.
struct Batch {
  Batch(const moe::Shape& shape, const Routing& routing)
      : count(static_cast<int>(routing.size()) / shape.top_k),
        output(static_cast<std::size_t>(count) * shape.hidden),
        expert_counts(shape.experts / muster::world().size()),
        values(muster::random_buffer<__nv_fp8_e4m3>(output.size(), muster::normal(0, 64))),
        scales(muster::random_buffer<std::uint8_t>(output.size() / 32, muster::uniform(119, 122))),
        experts(routing),
        weights(muster::random_buffer<float>(routing.size(), muster::uniform(0.1, 1))) {}

  moe::Tokens tokens() const {
    return {count, reinterpret_cast<const std::uint8_t*>(values.data()), scales.data(),
            experts.data(), weights.data()};
  }

  /// For the first `tokens` tokens.
  moe::Reference reference(const Model& model, int tokens) const {
    return moe::reference(
        model.shape, model.on_host(),
        {tokens, reinterpret_cast<const std::uint8_t*>(values.to_host().data()),
         scales.to_host().data(), experts.to_host().data(), weights.to_host().data()});
  }

  int count;
  Buffer<__nv_bfloat16> output;
  Buffer<std::int32_t> expert_counts;
  Buffer<__nv_fp8_e4m3> values;
  Buffer<std::uint8_t> scales;
  Buffer<std::int32_t> experts;
  Buffer<float> weights;
};

inline auto matches(const moe::Reference& reference) {
  return muster::IsClose(reference.output).absolute(reference.allowance);
}

/// Collective. Checks the counts, and the output of the first `tokens` tokens or of all.
inline void expect_right(const Model& model, const Batch& batch, int tokens = 1 << 30) {
  const moe::Reference reference = batch.reference(model, std::min(tokens, batch.count));
  EXPECT_THAT(batch.output.slice(0, reference.output.size()), matches(reference));

  std::vector<std::int32_t> counts(batch.expert_counts.size());
  const int first = muster::world().rank() * static_cast<int>(counts.size());
  for (const Routing& routing : muster::world().all_gather(batch.experts.to_host())) {
    for (std::size_t i = 0; i < counts.size(); ++i) {
      counts[i] += std::count(routing.begin(), routing.end(), first + i);
    }
  }
  EXPECT_THAT(batch.expert_counts, muster::IsExactly(counts));
}

}  // namespace moe_test
