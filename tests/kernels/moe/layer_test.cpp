// The mixture of experts against its reference: routings for both forms, then what only the fused
// one does.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/kernels/graph.hpp"
#include "tests/kernels/moe/forms.hpp"

namespace moe_test {
namespace {

using namespace std::chrono_literals;
using muster::world;
using testing::Each;
using testing::HasSubstr;
using testing::IsNan;
using testing::ThrowsMessage;

moe::Shape small_shape() {
  return {.hidden = 512,
          .intermediate = 256,
          .experts = 3 * world().size(),
          .top_k = 3,
          .max_tokens = 100};
}

/// Poison is NaN, so a test that expects NaN starts from zeros.
void clear_output(Batch& batch) {
  batch.output.copy_from(std::vector<__nv_bfloat16>(batch.output.size(), 0.0F));
}

std::vector<float> output_from(const Batch& batch, int token) {
  const auto output = batch.output.to_host();
  return {output.begin() + token * small_shape().hidden, output.end()};
}

// peer_access() asks for two ranks or more, so the fused form has a second name for one.
MUSTER_NEEDS_MATCHING("Moe*/fused_alone").max_ranks(1).min_compute(9, 0);
MUSTER_NEEDS_MATCHING("Moe*/fused").peer_access().min_compute(9, 0);
MUSTER_NEEDS_MATCHING("Moe*/unfused").min_compute(8, 0);

std::string name_of(const testing::TestParamInfo<std::string>& info) { return info.param; }

class MoeLayer : public HopperTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "unfused") HopperTest::SetUp();
  }

  static void run(const Model& model, Batch& batch) {
    if (GetParam() == "unfused") {
      Unfused form(model);
      form.run(batch);
      muster::synchronize();
    } else {
      Fused form(model);
      form.run(batch);
      form.finish();
    }
  }

  static void run_and_check(const moe::Shape& shape, const Routing& routing) {
    const Model model(shape);
    Batch batch(shape, routing);
    run(model, batch);
    expect_right(model, batch);
  }
};
MUSTER_NEEDS(MoeLayer).gpu();
INSTANTIATE_TEST_SUITE_P(, MoeLayer, testing::Values("fused_alone", "fused", "unfused"), name_of);

TEST_P(MoeLayer, RaggedCountsAndMaskedSlots) {
  const moe::Shape shape = small_shape();
  Routing routing = random_routing(shape, 100 - 13 * world().rank() % 100, 0.25);
  std::fill_n(routing.begin(), shape.top_k, moe::masked);  // a token with no expert at all
  run_and_check(shape, routing);
}

TEST_P(MoeLayer, NoTokensOnARank) {
  const moe::Shape shape = small_shape();
  run_and_check(shape, random_routing(shape, world().rank() % 2 == 0 ? 0 : 9));
}

TEST_P(MoeLayer, EverySlotOfEveryRankToOneExpert) {
  const moe::Shape shape = small_shape();
  run_and_check(shape, Routing(shape.max_tokens * shape.top_k, shape.experts - 1));
}

TEST_P(MoeLayer, ExpertsWithCountsOnBothSidesOfEachTileWidth) {
  const std::vector<int> counts = {1,  8,  9,  16,  17,  24,  25,  32, 33, 64,
                                   65, 96, 97, 112, 113, 128, 129, 0,  257};
  Routing routing;
  for (int expert = 0, slot = 0; expert < static_cast<int>(counts.size()); ++expert) {
    for (int i = 0; i < counts[expert]; ++i) {
      if (slot++ % world().size() == world().rank()) routing.push_back(expert);
    }
  }
  const int experts = (18 / world().size() + 1) * world().size();
  run_and_check(
      {.hidden = 256, .intermediate = 128, .experts = experts, .top_k = 1, .max_tokens = 1300},
      routing);
}

TEST_P(MoeLayer, OddSizesWithManyExpertsAndSlots) {
  const int experts = (39 / world().size() + 1) * world().size();
  const moe::Shape shape{
      .hidden = 2304, .intermediate = 384, .experts = experts, .top_k = 10, .max_tokens = 7};
  run_and_check(shape, random_routing(shape, 7, 0.1));
}

// A row is two pieces and a bit, and the last expert's pieces are beyond those of the math warps.
TEST_P(MoeLayer, ManyLongRows) {
  const Model model({.hidden = 4352,
                     .intermediate = 128,
                     .experts = 3 * world().size(),
                     .top_k = 2,
                     .max_tokens = 280});
  Batch batch(model.shape, random_routing(model.shape, 280));
  run(model, batch);
  expect_right(model, batch, 20);
}

TEST_P(MoeLayer, ScalesNearBothEndsOfTheirRange) {
  for (const int shift : {-25, 25}) {
    const Model model(small_shape(), shift);
    Batch batch(model.shape, random_routing(model.shape, 10));
    Bytes scales = batch.scales.to_host();
    for (std::uint8_t& scale : scales) scale -= shift;
    batch.scales.copy_from(scales);
    run(model, batch);
    expect_right(model, batch);
  }
}

TEST_P(MoeLayer, SeveralTilesOfDifferentWidthsInEachBlock) {
  // Rank 0 has 120 experts in use, each with two tiles for W1 and two for W2.
  constexpr int in_use = 120;
  Routing routing;
  for (int expert = 0; expert < in_use; ++expert) {
    const int count = expert % 4 == 0 ? 1 + expert * 47 % 129 : 1 + expert % 3;
    for (int i = world().rank(); i < count; i += world().size()) routing.push_back(expert);
  }
  const int experts = std::min(in_use, moe::max_experts / world().size()) * world().size();
  run_and_check(
      {.hidden = 512, .intermediate = 256, .experts = experts, .top_k = 1, .max_tokens = 2500},
      routing);
}

TEST_P(MoeLayer, NanInATokenOrAWeightSpoilsOnlyThatToken) {
  const Model model(small_shape());
  Batch batch(model.shape, random_routing(model.shape, 6));
  auto values = batch.values.to_host();
  values[4 * 512 + 77] = __nv_fp8_e4m3(std::nanf(""));
  batch.values.copy_from(values);
  auto weights = batch.weights.to_host();
  weights.back() = std::nanf("");
  batch.weights.copy_from(weights);
  clear_output(batch);

  run(model, batch);

  expect_right(model, batch, 4);
  EXPECT_THAT(output_from(batch, 4), Each(IsNan()));
}

TEST_P(MoeLayer, TheCheckSeesOneSlotSentToAnotherExpert) {
  const Model model(small_shape());
  Routing routing = random_routing(model.shape, 20);
  Batch batch(model.shape, routing);
  const moe::Reference reference = batch.reference(model, batch.count);
  routing[31] = (routing[31] + 1) % model.shape.experts;
  batch.experts.copy_from(routing);

  run(model, batch);

  EXPECT_THAT(batch.output, testing::Not(matches(reference)));
  expect_right(model, batch);
}

class MoeFused : public HopperTest, public testing::WithParamInterface<std::string> {};
MUSTER_NEEDS(MoeFused).gpu();
INSTANTIATE_TEST_SUITE_P(, MoeFused, testing::Values("fused_alone", "fused"), name_of);

TEST_P(MoeFused, LaunchesMayFollowEachOtherWithNoWaitBetween) {
  const Model model(small_shape());
  Fused form(model);
  // Each has other counts, so that a row or a counter left over would show.
  std::vector<Batch> batches;
  for (const int tokens : {60, 1, 0, 33, 5, 60}) {
    batches.emplace_back(model.shape, random_routing(model.shape, tokens, 0.2));
  }

  for (Batch& batch : batches) form.run(batch);
  form.finish();

  for (const Batch& batch : batches) expect_right(model, batch);
}

TEST_P(MoeFused, ReplaysFromAGraphWithNewRouting) {
  const Model model(small_shape());
  Fused form(model);
  Batch batch(model.shape, random_routing(model.shape, 20));
  const Graph graph = capture([&] { form.run(batch); });

  for (int replay = 0; replay < 3; ++replay) {
    batch.experts.copy_from(random_routing(model.shape, 20, 0.3));
    batch.output.poison();
    MUSTER_CUDA_CHECK(cudaGraphLaunch(graph.get(), muster::stream()));
    expect_right(model, batch);
  }
  form.finish();
}

TEST_P(MoeFused, AnExpertThatDoesNotExistSpoilsOnlyItsToken) {
  const Model model(small_shape());
  Fused form(model);
  Routing routing = random_routing(model.shape, 5);
  routing[13] = model.shape.experts;
  Batch batch(model.shape, routing);
  clear_output(batch);

  form.run(batch);

  EXPECT_THAT(output_from(batch, 4), Each(IsNan()));
  EXPECT_THAT([&] { form.layer.check(); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("slot 1 of token 4")));
  expect_right(model, batch, 4);
  form.finish();
}

class MoeRefuses : public HopperTest {};
MUSTER_NEEDS(MoeRefuses).gpu().min_compute(9, 0);
MUSTER_NEEDS_MATCHING("MoeRefuses.*Peer*").ranks(2).peer_access();

TEST_F(MoeRefuses, AWeightScaleBeyondTheFusedFormsRange) {
  const Model model(small_shape());
  Bytes scales(3 * moe::w2_elements(model.shape) / 32, 160);
  scales.back() = 161;
  const Buffer on_device(scales);
  moe::Weights weights = model.on_device();
  weights.w2.scales = on_device.data();

  EXPECT_THAT([&] { moe::PackedExperts(model.shape, world().size(), weights, muster::stream()); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("scale byte 161")));
}

TEST_F(MoeRefuses, OnEveryRankAnExpertThatDoesNotExistWhenUnfused) {
  const Model model(small_shape());
  Unfused form(model);
  Batch batch(model.shape, {0, 1, world().rank() == 0 ? -2 : 2});

  EXPECT_THAT([&] { form.run(batch); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("slot 2 of token 0 on rank 0")));
}

TEST_F(MoeRefuses, APeerWithAnotherShapeOrNoTimeout) {
  moe::Shape shape = small_shape();
  shape.max_tokens += world().rank();
  const auto says_so = ThrowsMessage<std::invalid_argument>(HasSubstr("max_tokens 101; rank 0"));

  EXPECT_THAT([&] { moe::FusedLayer(whole_world(), shape); }, says_so);
  EXPECT_THAT([&] { moe::UnfusedLayer(muster::comm(), shape); }, says_so);
  EXPECT_THAT([] { moe::FusedLayer(whole_world(), small_shape(), world().rank() * 1s); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("rank 0's timeout")));
}

TEST_F(MoeRefuses, ToWaitForAPeerBeyondTheTimeoutOrAnAbort) {
  const Model model(small_shape());
  Batch batch(model.shape, random_routing(model.shape, 3));
  for (const bool abort : {false, true}) {
    Fused form(model, abort ? std::chrono::milliseconds::max() : 100ms);
    if (world().rank() == 0) {  // rank 1 never launches
      clear_output(batch);
      form.run(batch);
      if (abort) form.layer.abort();

      EXPECT_THAT(output_from(batch, 0), Each(IsNan()));
      EXPECT_THAT(batch.expert_counts.to_host(), Each(-1));
      const std::string how = abort ? "was aborted" : "timed out after 100 ms";
      EXPECT_THAT([&] { form.run(batch); },
                  ThrowsMessage<std::runtime_error>(HasSubstr(how + ", waiting for rank 1")));
    }
    form.layer.close();
  }
}

}  // namespace
}  // namespace moe_test
