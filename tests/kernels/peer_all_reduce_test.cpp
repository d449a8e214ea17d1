#include "kernels/collectives/peer_all_reduce.hpp"

#include <vector>

#include <muster/cuda.hpp>

#include "tests/kernels/all_reduce_types.hpp"
#include "tests/kernels/closed_form.hpp"
#include "tests/kernels/peer_fixture.hpp"

namespace {

using muster::Buffer;
using muster::IsClose;
using muster::IsExactly;
using muster::stream;

template <class T>
class AllReducePeer : public PeerTest {
 protected:
  void expect_closed_form(std::size_t size) {
    SCOPED_TRACE(testing::Message() << size << " elements");
    const Buffer input(closed_form::input<T>(size));
    Buffer<T> by_one_shot(size);
    Buffer<T> by_two_shot(size);

    peers.sum(one_shot, input.data(), by_one_shot.data(), size, stream());
    peers.sum(two_shot, input.data(), by_two_shot.data(), size, stream());

    const auto is_the_sum = IsExactly(closed_form::sum<T>(size));
    EXPECT_THAT(by_one_shot, is_the_sum);
    EXPECT_THAT(by_two_shot, is_the_sum);
  }
};
TYPED_TEST_SUITE(AllReducePeer, AllReduceTypes, AllReduceTypeNames);
MUSTER_NEEDS(AllReducePeer).gpu().min_ranks(2).peer_access();

TYPED_TEST(AllReducePeer, EqualsTheClosedForm) {
  for (const std::size_t size : {0, 1, 1003, 10'007}) this->expect_closed_form(size);
}

TYPED_TEST(AllReducePeer, SumsMoreThanTheStagingAreaHolds) {
  // Three rounds for some blocks and two for the rest, so that slots are used again.
  this->expect_closed_form(2 * this->staging_bytes / sizeof(TypeParam) + odd_count);
}

TYPED_TEST(AllReducePeer, WorksInPlace) {
  Buffer by_one_shot(closed_form::input<TypeParam>(odd_count));
  Buffer by_two_shot(closed_form::input<TypeParam>(odd_count));

  this->peers.sum(one_shot, by_one_shot.data(), by_one_shot.data(), odd_count, stream());
  this->peers.sum(two_shot, by_two_shot.data(), by_two_shot.data(), odd_count, stream());

  EXPECT_THAT(by_one_shot, IsExactly(closed_form::sum<TypeParam>(odd_count)));
  EXPECT_THAT(by_two_shot, IsExactly(closed_form::sum<TypeParam>(odd_count)));
}

TYPED_TEST(AllReducePeer, TakesPointersOfAnyAlignment) {
  // On even ranks the output is off a 16-byte boundary, and on odd ranks the input.
  const std::size_t input_start = muster::world().rank() % 2;
  const std::size_t output_start = 1 - input_start;
  auto values = closed_form::input<TypeParam>(odd_count);
  values.insert(values.begin(), input_start, TypeParam{});
  const Buffer input(values);

  for (const auto algorithm : {one_shot, two_shot}) {
    Buffer<TypeParam> sum(output_start + odd_count);
    this->peers.sum(algorithm, input.data() + input_start, sum.data() + output_start, odd_count,
                    stream());
    EXPECT_THAT(sum.slice(output_start, odd_count),
                IsExactly(closed_form::sum<TypeParam>(odd_count)));
  }
}

TYPED_TEST(AllReducePeer, MatchesTheReferenceWithTheSameBitsOnEveryRank) {
  const auto terms = random_terms<TypeParam>(odd_count);
  const auto input = terms.on_device(muster::world().rank());
  Buffer<TypeParam> by_one_shot(odd_count);
  Buffer<TypeParam> by_two_shot(odd_count);

  this->peers.sum(one_shot, input.data(), by_one_shot.data(), odd_count, stream());
  this->peers.sum(two_shot, input.data(), by_two_shot.data(), odd_count, stream());

  // Floats are added in f32 and rounded once. Adding in bf16 would fail this from three ranks up.
  const double accumulated = std::is_integral_v<TypeParam> ? 0 : summation_error<float>();
  EXPECT_THAT(by_one_shot,
              IsClose(reference_sum(terms)).absolute(accumulated).relative(roundoff<TypeParam>));
  const auto on_rank_0 = muster::world().broadcast(by_one_shot.to_host(), 0);
  EXPECT_THAT(by_one_shot, IsExactly(on_rank_0));
  EXPECT_THAT(by_two_shot, IsExactly(on_rank_0));
}

class AllReduceNvlink : public PeerTest {};
MUSTER_NEEDS(AllReduceNvlink).gpu().nvlink().peer_access();

// Ranks that share a GPU share its cache too. Only across a link can a flag overtake its data.
TEST_F(AllReduceNvlink, NoRoundReadsStaleData) {
  const std::size_t size = 32 * staging_bytes / sizeof(float);
  const Buffer input(closed_form::input<float>(size));
  const Buffer expected(closed_form::sum<float>(size));
  Buffer<float> sum(size);

  for (int launch = 0; launch < 50; ++launch) {
    sum.poison();
    peers.sum(launch % 2 == 0 ? one_shot : two_shot, input.data(), sum.data(), size, stream());
    ASSERT_THAT(sum, IsExactly(expected)) << "launch " << launch;
  }
}

}  // namespace
