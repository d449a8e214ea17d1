// What needs no GPU: the reference against known values, and what the layer refuses.

#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include <muster/muster.hpp>

#include "kernels/moe/checks.hpp"
#include "kernels/moe/reference.hpp"

namespace {

namespace moe = kernels::moe;
using Bytes = std::vector<std::uint8_t>;

/// One token, whose only value is x[33] = 1.5 * 2, and two ranks of one expert. In the second:
/// gate[c] = gate * x[33], up[c] = up * x[33], and output[c] = h[c].
class MoeReference : public testing::Test {
 protected:
  static constexpr moe::Shape shape{256, 128, 2, 2, 1};
  enum E2m1 : std::uint8_t { half = 1, one = 2, four = 6, minus_one = 10, minus_six = 15 };

  void set_channel(int channel, E2m1 gate, E2m1 up) {
    w1_[(channel * 256 + 33) / 2] = gate << 4;
    w1_[((128 + channel) * 256 + 33) / 2] = up << 4;
    w2_[(channel * 128 + channel) / 2] = one << channel % 2 * 4;
  }

  moe::Reference run(const std::vector<std::int32_t>& experts, const std::vector<float>& weights) {
    Bytes values(256);
    Bytes scales(8, 127);
    values[33] = 0x3C;
    scales[1] = 128;
    const Bytes zeros(w1_.size());
    const Bytes ones(w1_.size() / 16, 127);
    const moe::Weights first{{zeros.data(), ones.data()}, {zeros.data(), ones.data()}};
    const moe::Weights second{{w1_.data(), ones.data()}, {w2_.data(), ones.data()}};
    return moe::reference(shape, {first, second},
                          {1, values.data(), scales.data(), experts.data(), weights.data()});
  }

 private:
  Bytes w1_ = Bytes(256 * 256 / 2);
  Bytes w2_ = Bytes(256 * 128 / 2);
};

TEST_F(MoeReference, ClampsAndRoundsToE4m3) {
  set_channel(0, one, half);         // SiLU(3) * 1.5 = 4.287, between 4 and 4.5
  set_channel(1, four, minus_six);   // SiLU(10) * -10 = -99.995, between -96 and -104
  set_channel(2, minus_one, one);    // SiLU(-3) * 3 = -0.4268, between -0.40625 and -0.4375
  set_channel(3, minus_six, half);   // -4e-7, which is below the least step of this block
  set_channel(32, minus_six, half);  // the same alone in its block: -4.11e-7 is -13.8 * 2^-25

  const auto output = run({1, moe::masked}, {1, 5}).output;

  EXPECT_THAT(std::vector(output.begin(), output.begin() + 4),
              testing::ElementsAre(4.5, -96, -0.4375, 0));
  EXPECT_EQ(output[32], std::ldexp(-14, -25));
}

TEST_F(MoeReference, WeighsEachSlotBeforeRoundingAndSumsThem) {
  set_channel(0, one, half);
  EXPECT_EQ(run({1, 1}, {1, 0.7F}).output[0], 4.5 + 3);
  EXPECT_EQ(run({0, 1}, {1, 0.7F}).output[0], 3);
}

TEST_F(MoeReference, AllowsAWholeStepOnlyNearATie) {
  set_channel(0, one, half);
  const auto to_tie = static_cast<float>(4.25 / (4.5 / (1 + std::exp(-3.0))));

  EXPECT_NEAR(run({1, moe::masked}, {1, 0}).allowance[0], 4.5 / 128, 1e-3);
  EXPECT_NEAR(run({1, moe::masked}, {to_tie, 0}).allowance[0], 0.5, 0.05);
  EXPECT_EQ(run({moe::masked, moe::masked}, {1, 1}).allowance[0], 0);
}

std::string refusal_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

using testing::HasSubstr;

TEST(MoeChecks, NameTheSizeThatIsWrong) {
  const auto of = [](moe::Shape shape) { return refusal_of([&] { moe::checked(shape, 4); }); };
  EXPECT_EQ(of({256, 128, 4, 1, 1}), "accepted");
  EXPECT_THAT(of({384, 128, 4, 1, 1}), HasSubstr("hidden is 384, and must be a multiple of 256"));
  EXPECT_THAT(of({256, 0, 4, 1, 1}), HasSubstr("intermediate is 0"));
  EXPECT_THAT(of({256, 128, 6, 1, 1}), HasSubstr("experts is 6, and must be a multiple of 4"));
  EXPECT_THAT(of({256, 128, 2048, 1, 1}), HasSubstr("experts is 2048"));
  EXPECT_THAT(of({256, 128, 4, 0, 1}), HasSubstr("top_k is 0"));
  EXPECT_THAT(of({256, 128, 4, 8, 1 << 30}), HasSubstr("max_tokens is 1073741824"));
  EXPECT_THAT(refusal_of([] {
                moe::check_fit({256, 128, 8, 1, 1}, 2, {256, 128, 8, 1, 1}, 8);
              }),
              HasSubstr("the weights hold 8 experts"));
}

TEST(MoeChecks, NameThePointerThatIsWrong) {
  alignas(16) std::uint8_t bytes[32] = {};
  std::int32_t ints[1] = {};
  const float weights[1] = {};
  const auto of = [&](const moe::Tokens& tokens, const void* output) {
    return refusal_of([&] { moe::check_call({256, 128, 4, 1, 2}, tokens, output, ints); });
  };
  EXPECT_EQ(of({2, bytes, bytes + 8, ints, weights}, bytes), "accepted");
  EXPECT_EQ(of({}, nullptr), "accepted");
  EXPECT_THAT(of({3, bytes, bytes, ints, weights}, bytes), HasSubstr("tokens.count is 3"));
  EXPECT_THAT(of({1, bytes + 8, bytes, ints, weights}, bytes),
              HasSubstr("tokens.values is not aligned to 16 bytes"));
  EXPECT_THAT(of({1, bytes, bytes, nullptr, weights}, bytes), HasSubstr("tokens.experts is null"));
  EXPECT_THAT(of({1, bytes, bytes, ints, weights}, bytes + 2), HasSubstr("output is not aligned"));
  EXPECT_THAT(refusal_of([&] {
                moe::check_weights({{bytes, bytes}, {bytes + 1, bytes}});
              }),
              HasSubstr("w2.values is not aligned"));
}

}  // namespace
