#include "kernels/collectives/nccl_all_reduce.hpp"

#include <algorithm>
#include <stdexcept>

#include <muster/nccl.hpp>
#include <muster/trace.hpp>

#include "kernels/collectives/shard_layout.hpp"
#include "tests/kernels/all_reduce_types.hpp"
#include "tests/kernels/closed_form.hpp"

namespace {

using kernels::nccl_all_reduce;
using kernels::nccl_scatter_gather;
using muster::Buffer;
using muster::comm;
using muster::IsClose;
using muster::IsExactly;
using muster::stream;
using testing::Not;

/// Shards of an odd size, so that most of them start off a 16-byte boundary.
std::size_t even_count() { return 4099 * muster::world().size(); }

template <class T>
class AllReduceNccl : public muster::NcclTest {};
TYPED_TEST_SUITE(AllReduceNccl, AllReduceTypes, AllReduceTypeNames);
MUSTER_NEEDS(AllReduceNccl).nccl();

TYPED_TEST(AllReduceNccl, BothFormsEqualTheClosedForm) {
  const Buffer input(closed_form::input<TypeParam>(even_count()));
  Buffer<TypeParam> direct(even_count());
  Buffer<TypeParam> sharded(even_count());

  nccl_all_reduce(input.data(), direct.data(), even_count(), comm(), stream());
  nccl_scatter_gather(input.data(), sharded.data(), even_count(), comm(), stream());

  EXPECT_THAT(direct, IsExactly(closed_form::sum<TypeParam>(even_count())));
  EXPECT_THAT(sharded, IsExactly(closed_form::sum<TypeParam>(even_count())));
  EXPECT_THAT(input, IsExactly(closed_form::input<TypeParam>(even_count())));
}

TYPED_TEST(AllReduceNccl, BothFormsWorkInPlace) {
  Buffer direct(closed_form::input<TypeParam>(even_count()));
  Buffer sharded(closed_form::input<TypeParam>(even_count()));

  nccl_all_reduce(direct.data(), direct.data(), even_count(), comm(), stream());
  nccl_scatter_gather(sharded.data(), sharded.data(), even_count(), comm(), stream());

  EXPECT_THAT(direct, IsExactly(closed_form::sum<TypeParam>(even_count())));
  EXPECT_THAT(sharded, IsExactly(closed_form::sum<TypeParam>(even_count())));
}

TYPED_TEST(AllReduceNccl, BothFormsMatchTheReferenceOnRandomData) {
  const auto terms = random_terms<TypeParam>(even_count());
  const auto input = terms.on_device(muster::world().rank());
  Buffer<TypeParam> direct(even_count());
  Buffer<TypeParam> sharded(even_count());

  nccl_all_reduce(input.data(), direct.data(), even_count(), comm(), stream());
  nccl_scatter_gather(input.data(), sharded.data(), even_count(), comm(), stream());

  // NCCL rounds to the element type at each hop.
  const auto is_the_sum = IsClose(reference_sum(terms)).absolute(summation_error<TypeParam>());
  EXPECT_THAT(direct, is_the_sum);
  EXPECT_THAT(sharded, is_the_sum);
}

TYPED_TEST(AllReduceNccl, ShardsSum1003ElementsOncePadded) {
  const std::size_t padded = kernels::padded_count(1003, muster::world().size());
  auto values = closed_form::input<TypeParam>(1003);
  values.resize(padded);
  const Buffer input(values);
  Buffer<TypeParam> sum(padded);

  nccl_scatter_gather(input.data(), sum.data(), padded, comm(), stream());

  EXPECT_THAT(sum.slice(0, 1003), IsExactly(closed_form::sum<TypeParam>(1003)));
}

TYPED_TEST(AllReduceNccl, ShardsRefuseAnUnpaddedCount) {
  Buffer<TypeParam> values(even_count() + 1);

  EXPECT_THROW(nccl_scatter_gather(values.data(), values.data(), values.size(), comm(), stream()),
               std::invalid_argument);
}

// A test is worth as much as the bugs it can catch. These two run a wrong all-reduce, and show
// that the data and the matcher of the tests above would have caught it.

TYPED_TEST(AllReduceNccl, MaxInPlaceOfSumIsCaught) {
  Buffer values(closed_form::input<TypeParam>(even_count()));

  nccl_all_reduce(values.data(), values.data(), even_count(), comm(), stream(), ncclMax);

  EXPECT_THAT(values, Not(IsExactly(closed_form::sum<TypeParam>(even_count()))));
}

TYPED_TEST(AllReduceNccl, RotatedShardsAreCaught) {
  const int ranks = muster::world().size();
  ncclComm_t rotated = muster::split_comm(0, (muster::world().rank() + 1) % ranks);
  const Buffer input(closed_form::input<TypeParam>(even_count()));
  Buffer<TypeParam> shard(even_count() / ranks);
  Buffer<TypeParam> sum(even_count());

  // The two halves disagree about who is which rank, so each shard lands one place too far on.
  const ncclDataType_t type = kernels::nccl_type(sum.data());
  MUSTER_NCCL_CHECK(
      ncclReduceScatter(input.data(), shard.data(), shard.size(), type, ncclSum, comm(), stream()));
  MUSTER_NCCL_CHECK(ncclAllGather(shard.data(), sum.data(), shard.size(), type, rotated, stream()));

  auto expected = closed_form::sum<TypeParam>(even_count());
  EXPECT_THAT(sum, Not(IsExactly(expected)));
  std::rotate(expected.begin(), expected.end() - shard.size(), expected.end());
  EXPECT_THAT(sum, IsExactly(expected));
}

MUSTER_NEEDS(AllReduceLaunches).nccl();
TEST(AllReduceLaunches, DecomposedFormHasTwiceTheKernels) {
  if (const std::string why = muster::why_not_traceable(); !why.empty()) GTEST_SKIP() << why;
  const Buffer input(closed_form::input<float>(even_count()));
  Buffer<float> sum(even_count());

  const muster::Trace direct = muster::trace(
      [&] { nccl_all_reduce(input.data(), sum.data(), even_count(), comm(), stream()); });
  const muster::Trace sharded = muster::trace(
      [&] { nccl_scatter_gather(input.data(), sum.data(), even_count(), comm(), stream()); });

  EXPECT_THAT(direct.kernels, testing::SizeIs(1));
  EXPECT_THAT(sharded.kernels, testing::SizeIs(2 * direct.kernels.size()));
  EXPECT_THAT(sum, IsExactly(closed_form::sum<float>(even_count())));
}

}  // namespace
