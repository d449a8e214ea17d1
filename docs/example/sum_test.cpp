#include <muster/nccl.hpp>

class Sum : public muster::NcclTest {};
MUSTER_NEEDS(Sum).nccl();  // a GPU, and two or more ranks

TEST_F(Sum, CountsTheRanks) {
  const muster::Buffer<int> ones(std::vector<int>(1024, 1));
  muster::Buffer<int> sum(1024);  // poisoned, between guard bands
  MUSTER_NCCL_CHECK(ncclAllReduce(ones.data(), sum.data(), sum.size(), ncclInt32, ncclSum,
                                  muster::comm(), muster::stream()));
  EXPECT_THAT(sum, muster::IsExactly(std::vector<int>(1024, muster::world().size())));
}
