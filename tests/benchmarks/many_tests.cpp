// TESTS tests with one collective each, for runner_cost.sh. Built with WITH_MPI it is the peer: the
// same tests under mpirun, each rank writing GoogleTest's own XML.

#include <unistd.h>

#include <cstdlib>
#include <string>

#if defined(WITH_MPI)
#include <gtest/gtest.h>
#include <mpi.h>
#elif defined(WITH_NCCL)
#include <muster/nccl.hpp>
#else
#include <muster/muster.hpp>
#endif

namespace {

class Many : public testing::TestWithParam<int> {};

TEST_P(Many, Meet) {
#if defined(WITH_MPI)
  EXPECT_EQ(MPI_Barrier(MPI_COMM_WORLD), MPI_SUCCESS);
#elif defined(WITH_NCCL)
  muster::Buffer<int> ones(std::vector<int>(256, 1));
  MUSTER_NCCL_CHECK(ncclAllReduce(ones.data(), ones.data(), ones.size(), ncclInt32, ncclSum,
                                  muster::comm(), muster::stream()));
  EXPECT_THAT(ones, muster::IsExactly(std::vector<int>(256, muster::world().size())));
#else
  if (const char* nap = std::getenv("SLEEP_MS")) usleep(1000 * std::stoi(nap));
  // A few tests take nearly this long, and most a small part of it.
  if (const char* longest = std::getenv("UNEVEN_MS"))
    usleep(1000 * std::stoi(longest) / (1 + GetParam() * 37 % 50));
  EXPECT_NO_THROW(muster::world().barrier());
#endif
}

int test_count() { return std::getenv("TESTS") == nullptr ? 100 : std::stoi(std::getenv("TESTS")); }

INSTANTIATE_TEST_SUITE_P(, Many, testing::Range(0, test_count()));

}  // namespace

#if defined(WITH_MPI)
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  testing::GTEST_FLAG(output) = "xml:rank-" + std::to_string(rank) + ".xml";
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
#endif
