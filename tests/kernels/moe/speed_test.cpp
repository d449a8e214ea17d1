// The fused mixture of experts beside the unfused one, at a model's size.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "tests/kernels/moe/forms.hpp"

namespace moe_test {
namespace {

constexpr moe::Shape shape{
    .hidden = 4096, .intermediate = 2048, .experts = 32, .top_k = 6, .max_tokens = 8192};

/// What no form can avoid on one rank: the FP4 weights of the experts in use, the tokens and the
/// output, and both products.
muster::MeasureOptions least_work(const Routing& routing) {
  const auto in_use = static_cast<double>(std::set(routing.begin(), routing.end()).size());
  const auto slots = static_cast<double>(routing.size());
  const double weights = 3.0 * shape.hidden * shape.intermediate;
  return {.bytes = in_use / muster::world().size() * weights * (0.5 + 1.0 / 32) +
                   slots / shape.top_k * shape.hidden * (1 + 1.0 / 32 + 2),
          .flops = 2 * slots * weights,
          .precision = muster::Precision::bf16,
          .max_time = std::chrono::milliseconds(500)};
}

/// The best case for any form on bf16 weights: both products alone, with the slots spread evenly
/// over the experts so that each is one batched call. The unfused form is slower than this mostly
/// because it makes a call for each expert.
void measure_products_alone(const std::string& name, const Routing& routing) {
  const int experts = std::min<int>(shape.experts, routing.size());
  const std::int64_t rows = static_cast<std::int64_t>(routing.size()) / experts;
  const auto weights = muster::random_buffer<__nv_bfloat16>(3 * experts * moe::w2_elements(shape));
  const auto input = muster::random_buffer<__nv_bfloat16>(routing.size() * shape.hidden);
  Buffer<__nv_bfloat16> output(routing.size() * std::max(shape.hidden, 2 * shape.intermediate));
  kernels::Blas blas;
  const auto products = [&](cudaStream_t stream) {
    kernels::Matmul product{.m = rows,
                            .n = 2 * shape.intermediate,
                            .k = shape.hidden,
                            .transpose_b = true,
                            .batches = experts};
    blas.matmul(product, input.data(), weights.data(), output.data(), stream);
    product.n = shape.hidden;
    product.k = shape.intermediate;
    blas.matmul(product, input.data(), weights.data() + 2 * experts * moe::w2_elements(shape),
                output.data(), stream);
  };
  muster::measure(name, products, least_work(routing));
}

class MoeSpeed : public HopperTest {
 protected:
  static void compare_forms() {
    const Model model(shape);
    Unfused unfused(model);
    Fused fused(model);
    for (const int tokens : {1, 64, 512, 8192}) {
      const std::string size = ", " + std::to_string(tokens) + (tokens == 1 ? " token" : " tokens");
      SCOPED_TRACE(size);
      const Routing routing = random_routing(shape, tokens);
      Batch batch(shape, routing);

      unfused.run(batch);
      const auto by_unfused =
          std::exchange(batch.output, Buffer<__nv_bfloat16>(batch.output.size()));

      // A form that is wrong has no speed. The reference is slow, so it checks one token and the
      // forms check each other: to within the roundings to bf16, in runs so short that one wrong
      // slot would show.
      const auto is_right = [&] {
        expect_right(model, batch, 1);
        const std::size_t run = std::min(tokens, 64) * std::size_t{shape.hidden};
        for (std::size_t at = 0; at < by_unfused.size(); at += run) {
          EXPECT_THAT(batch.output.slice(at, run),
                      muster::IsCloseInNorm(by_unfused.slice(at, run), 0x1p-7));
        }
      };
      muster::compare({"unfused" + size, [&](cudaStream_t stream) { unfused.run(batch, stream); }},
                      {"fused" + size,
                       [&](cudaStream_t stream) { fused.run(batch, stream); },
                       {is_right, batch.output, batch.expert_counts}},
                      least_work(routing));
      if (muster::world().size() == 1)
        measure_products_alone("bf16 products alone" + size, routing);
    }
    fused.finish();
  }
};
MUSTER_NEEDS(MoeSpeed).gpu().min_compute(9, 0).min_memory_gib(24).label("speed");

MUSTER_NEEDS(MoeSpeed, OneRank).max_ranks(1);
TEST_F(MoeSpeed, OneRank) { compare_forms(); }

MUSTER_NEEDS(MoeSpeed, OverNvlink).ranks(2, 4, 8).nvlink().peer_access();
TEST_F(MoeSpeed, OverNvlink) { compare_forms(); }

}  // namespace
}  // namespace moe_test
