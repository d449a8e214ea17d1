#include "kernels/moe/fused.hpp"
#include "tests/benchmarks/binding.hpp"

namespace {

namespace moe = kernels::moe;

struct Layer {
  moe::PackedExperts experts;
  moe::FusedLayer fused;
};
/// Never destroyed, since CUDA may be gone at exit.
Layer* layer = nullptr;

}  // namespace

/// Once, for a world of one.
extern "C" const char* moe_prepare(int hidden, int intermediate, int experts, int top_k,
                                   int max_tokens, const std::uint8_t* w1,
                                   const std::uint8_t* w1_scales, const std::uint8_t* w2,
                                   const std::uint8_t* w2_scales, cudaStream_t stream) {
  return error_of([&] {
    const moe::Shape shape{hidden, intermediate, experts, top_k, max_tokens};
    const kernels::PeerGroup alone{0, 1, [](const std::string& own) { return std::vector{own}; }};
    layer = new Layer{{shape, 1, {{w1, w1_scales}, {w2, w2_scales}}, stream}, {alone, shape}};
  });
}

extern "C" const char* moe_forward(int count, const std::uint8_t* values,
                                   const std::uint8_t* scales, const std::int32_t* experts,
                                   const float* weights, __nv_bfloat16* output,
                                   std::int32_t* expert_counts, cudaStream_t stream) {
  return error_of([&] {
    layer->fused.forward(layer->experts, {count, values, scales, experts, weights}, output,
                         expert_counts, stream);
  });
}
