#pragma once

// Layers of attention and a mixture of experts, with random weights.

#include <nvtx3/nvToolsExt.h>

#include <map>
#include <string>
#include <vector>

#include <muster/cuda.hpp>
#include <muster/recorded.hpp>

#include "kernels/attention/attention.hpp"
#include "kernels/moe/fused.hpp"
#include "tests/kernels/peer_fixture.hpp"
#include "tests/stack/steps.hpp"

namespace stack {

namespace moe = kernels::moe;
using muster::Buffer;

inline constexpr int iterations = 20;
inline constexpr std::size_t elements = std::size_t{tokens} * shape.hidden;

struct NvtxRange {
  explicit NvtxRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange() { nvtxRangePop(); }
};

inline moe::PackedExperts random_experts() {
  const int ranks = muster::world().size();
  const std::size_t w2 = moe::w2_elements(shape) * (shape.experts / ranks);
  const auto w1_values = muster::random_buffer<std::uint8_t>(w2);
  const auto w1_scales = muster::random_buffer<std::uint8_t>(w2 / 16, muster::uniform(118, 120));
  const auto w2_values = muster::random_buffer<std::uint8_t>(w2 / 2);
  const auto w2_scales = muster::random_buffer<std::uint8_t>(w2 / 32, muster::uniform(118, 120));
  return {shape,
          ranks,
          {{w1_values.data(), w1_scales.data()}, {w2_values.data(), w2_scales.data()}},
          muster::stream()};
}

class Stack {
 public:
  /// `skew` is how much the experts differ in popularity. With 0, tokens spread over all of them.
  Stack(const std::vector<int>& numbers, double skew)
      : routing_("routing", {{tokens, shape.top_k}, numbers, iterations}) {
    for (const int number : numbers) {
      const muster::RandomDraw<float> popularity(shape.experts, muster::normal(0, skew));
      layers_.emplace(number, Layer{random_experts(), popularity.on_device(0)});
    }
  }

  void feed(const Buffer<__nv_bfloat16>& input) {
    MUSTER_CUDA_CHECK(cudaMemcpyAsync(x.data(), input.data(), elements * sizeof(__nv_bfloat16),
                                      cudaMemcpyDeviceToDevice, muster::stream()));
  }

  void forward(cudaStream_t stream) {
    for (const auto& [number, layer] : layers_) {
      const NvtxRange range("layer " + std::to_string(number));
      attend(stream);
      mix(number, layer, stream);
    }
  }

  /// Collective.
  void finish() {
    muster::synchronize();
    EXPECT_NO_THROW(moe_.check());
    moe_.close();
  }

  Buffer<__nv_bfloat16> x{elements};
  /// Of the last layer that ran.
  Buffer<std::int32_t> experts{std::size_t{tokens} * shape.top_k};
  Buffer<std::int32_t> expert_counts{
      static_cast<std::size_t>(shape.experts / muster::world().size())};

 private:
  struct Layer {
    moe::PackedExperts experts;
    Buffer<float> popularity;
  };

  void attend(cudaStream_t stream) {
    const NvtxRange range("attention");
    constexpr int head_size = 128;
    const kernels::AttentionShape heads{.heads = shape.hidden / head_size,
                                        .length = tokens,
                                        .head_size = head_size,
                                        .causal = true};
    const kernels::AttentionStrides by_token{elements, head_size, shape.hidden};
    const kernels::AttentionArray<const __nv_bfloat16> input(x.data(), by_token);
    kernels::attention(heads, input, input, input, {update_.data(), by_token}, stream);
    add_and_normalise(x.data(), update_.data(), stream);
  }

  void mix(int number, const Layer& layer, cudaStream_t stream) {
    const NvtxRange range("experts");
    route(x.data(), layer.popularity.data(), experts.data(), weights_.data(), stream);
    routing_.exchange(number, experts.data(), stream);  // saved by --collect, replaced by --replay
    quantise(x.data(), values_.data(), scales_.data(), stream);
    moe_.forward(layer.experts,
                 {tokens, values_.data(), scales_.data(), experts.data(), weights_.data()},
                 update_.data(), expert_counts.data(), stream);
    add_and_normalise(x.data(), update_.data(), stream);
  }

  muster::Recorded<std::int32_t> routing_;
  std::map<int, Layer> layers_;
  Buffer<__nv_bfloat16> update_{elements};
  Buffer<std::uint8_t> values_{elements};
  Buffer<std::uint8_t> scales_{elements / moe::block_size};
  Buffer<float> weights_{experts.size()};
  moe::FusedLayer moe_{whole_world(), shape};
  muster::AbortGuard abort_guard_ = muster::on_abort([this] { moe_.abort(); });
};

}  // namespace stack
