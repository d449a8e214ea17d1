// A suite as it is written without muster: MPI carries NCCL's id, and a local rank picks the GPU.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>
#include <mpi.h>
#include <nccl.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "tests/cluster/subjects/mpi_calls.hpp"

namespace {

class NcclOverMpi : public testing::Test {
 protected:
  static constexpr int count = 4096;

  static void SetUpTestSuite() {
    ASSERT_GT(mpi::size(), 1);
    ASSERT_EQ(cudaSetDevice(std::stoi(std::getenv("LOCAL_RANK"))), cudaSuccess);
    ncclUniqueId id{};
    ASSERT_EQ(mpi::rank() == 0 ? ncclGetUniqueId(&id) : ncclSuccess, ncclSuccess);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    ASSERT_EQ(ncclCommInitRank(&comm, mpi::size(), id, mpi::rank()), ncclSuccess);
    ASSERT_EQ(cudaMalloc(&data, count * sizeof(int)), cudaSuccess);
  }

  static void TearDownTestSuite() {
    EXPECT_EQ(cudaFree(data), cudaSuccess);
    EXPECT_EQ(ncclCommDestroy(comm), ncclSuccess);
  }

  static std::vector<int> ramp(int factor) {
    std::vector<int> values(count);
    for (int i = 0; i < count; ++i) values[i] = factor * i;
    return values;
  }

  void SetUp() override {
    const std::vector<int> own = ramp(mpi::rank() + 1);
    ASSERT_EQ(cudaMemcpy(data, own.data(), count * sizeof(int), cudaMemcpyDefault), cudaSuccess);
  }

  static std::vector<int> result() {
    std::vector<int> values(count);
    EXPECT_EQ(cudaMemcpy(values.data(), data, count * sizeof(int), cudaMemcpyDefault), cudaSuccess);
    return values;
  }

  static inline ncclComm_t comm = nullptr;
  static inline void* data = nullptr;
};

TEST_F(NcclOverMpi, SumsEveryRank) {
  ASSERT_EQ(ncclAllReduce(data, data, count, ncclInt32, ncclSum, comm, nullptr), ncclSuccess);
  const int ranks = std::stoi(std::getenv("WORLD_SIZE"));
  EXPECT_EQ(result(), ramp(ranks * (ranks + 1) / 2));
}

TEST_F(NcclOverMpi, BroadcastsFromTheLastRank) {
  ASSERT_EQ(ncclBroadcast(data, data, count, ncclInt32, mpi::size() - 1, comm, nullptr),
            ncclSuccess);
  EXPECT_EQ(result(), ramp(std::stoi(std::getenv("WORLD_SIZE"))));
}

}  // namespace

int main(int argc, char** argv) {
  mpi::init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  mpi::finalize();
  return status;
}
