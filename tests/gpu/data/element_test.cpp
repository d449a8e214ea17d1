// The arithmetic that the kernels share with the host. None of this needs a GPU.

#include "fixtures/cuda/data/element.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <muster/muster.hpp>
#include <vector>

#include "fixtures/cuda/data/patterns.hpp"
#include "fixtures/cuda/data/sampler.hpp"
#include "fixtures/cuda/data/tally.hpp"

namespace muster::data {
namespace {

MUSTER_NEEDS_MATCHING("NarrowFormat*:Elements.*").max_ranks(1);

template <class T>
class NarrowFormat : public testing::Test {
 protected:
  const Format format = format_of(detail::element_type<T>());

  static float value_in_cuda(Bits bits) {
    T element{};
    store(&element, 0, sizeof(T), bits);
    return static_cast<float>(element);
  }
};
using NarrowTypes = testing::Types<__nv_fp8_e4m3, __nv_fp8_e5m2, __half, __nv_bfloat16>;
TYPED_TEST_SUITE(NarrowFormat, NarrowTypes);

TYPED_TEST(NarrowFormat, DecodesEveryCodeAsCudaDoes) {
  for (Bits bits = 0; bits <= this->format.all_bits(); ++bits) {
    const double ours = decode_float(bits, this->format);
    const double theirs = this->value_in_cuda(bits);
    ASSERT_TRUE(std::isnan(theirs) ? std::isnan(ours) : ours == theirs) << bits;
  }
}

TYPED_TEST(NarrowFormat, RoundsAroundEveryTieAsCudaDoes) {
  for (Bits bits = 1; bits < this->format.largest_finite(); ++bits) {
    const float low = this->value_in_cuda(bits);
    const float tie = low + (this->value_in_cuda(bits + 1) - low) / 2;
    for (const float value : {low, std::nextafter(tie, 0.F), tie, std::nextafter(tie, HUGE_VALF)}) {
      const TypeParam theirs(-value);
      ASSERT_EQ(encode_float(-value, this->format), load(&theirs, 0, sizeof theirs)) << value;
    }
  }
}

TEST(Elements, WideFormatsAgreeWithTheCompiler) {
  const Format f32 = format_of(ElementType::f32);
  const Format f64 = format_of(ElementType::f64);
  for (const double value : {0.0, -0.1, 1e-40, 1.0 / 3, 3e38}) {
    const Bits bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    EXPECT_EQ(encode_float(value, f32), bits);
    EXPECT_EQ(decode_float(bits, f32), static_cast<float>(value));
  }
  for (const double value : {-0.1, 5e-324, 1e-310, DBL_MAX}) {
    EXPECT_EQ(encode_float(value, f64), std::bit_cast<Bits>(value));
    EXPECT_EQ(decode_float(std::bit_cast<Bits>(value), f64), value);
  }
}

TEST(Elements, PortableLogAgreesWithTheLibrary) {
  for (const double x : {1e-30, 1e-3, 0.25, 0.4999, 0.5, 0.7, 0.999999}) {
    EXPECT_NEAR(portable_log(x), std::log(x), 1e-14 * -std::log(x));
  }
}

TEST(Elements, PoisonAndBandsReadAsNaN) {
  using enum ElementType;
  for (const ElementType type : {e4m3, e5m2, f16, bf16, f32, f64}) {
    const Format format = format_of(type);
    EXPECT_TRUE(std::isnan(decode_float(poison(format), format))) << name_of(type);
    for (std::uint32_t salt = 0; salt < 1000; ++salt) {
      const Bits guard = GuardPattern{format, salt}.element(format.bytes == 1 ? 1 : 0);
      ASSERT_TRUE(std::isnan(decode_float(guard, format))) << name_of(type) << salt;
    }
  }
}

TEST(Elements, BandsDifferFromThePoisonAndFromTheirNeighbours) {
  for (int type = 0; type <= static_cast<int>(ElementType::opaque); ++type) {
    const Format format = format_of(static_cast<ElementType>(type));
    for (const std::size_t nearest : {std::size_t{0}, band_bytes / format.bytes - 1}) {
      std::vector<Bits> seen = {0, poison(format)};
      for (std::uint32_t salt = 60; salt < 74; ++salt) {
        seen.push_back(GuardPattern{format, salt}.element(nearest));
      }
      std::sort(seen.begin(), seen.end());
      EXPECT_EQ(std::adjacent_find(seen.begin(), seen.end()), seen.end()) << type;
    }
  }
}

TEST(Elements, DamageIsGivenInTheBuffersOwnElements) {
  const GuardPattern pattern{format_of(ElementType::f32), 7};
  std::vector<std::uint32_t> front(band_bytes / 4, pattern.element(0));
  std::vector<std::uint32_t> rear = front;
  const auto damage = [&] { return describe_damage(front.data(), rear.data(), pattern, 12, 10); };
  EXPECT_EQ(damage(), "");

  front.back() = rear[0] = rear[2] = rear[7] = 0;

  EXPECT_EQ(damage(),
            "out-of-bounds write to the buffer of size 10 made here: 1 element before its start, "
            "at [-1]; 2 elements past its end, from [10] to [12]");
}

TEST(Elements, TheWorstDoNotDependOnHowTheWorkIsDivided) {
  const Criterion criterion{format_of(ElementType::u8), format_of(ElementType::u8), {}};
  for (const std::size_t parts : {1, 2, 7}) {
    std::vector<Tally> tallies(parts);
    for (std::size_t i = 0; i < 30; ++i) tallies[i % parts].add(i, i % 10, 1, criterion);
    Tally total{};
    for (const Tally& part : tallies) total.merge(part);

    std::vector<std::uint64_t> worst;
    for (const Offender& offender : total.worst) worst.push_back(offender.index);
    EXPECT_EQ(worst, (std::vector<std::uint64_t>{9, 19, 29, 8}));
    EXPECT_EQ(total.failing, 27U);
  }
}

}  // namespace
}  // namespace muster::data
