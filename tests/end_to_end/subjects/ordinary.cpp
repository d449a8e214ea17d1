// Tests that pass, skip or fail in the ordinary ways.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <muster/muster.hpp>
#include <string>
#include <vector>

namespace {

using testing::ElementsAre;

int rank() { return muster::world().rank(); }
int size() { return muster::world().size(); }

void show(const char* name) {
  const char* value = std::getenv(name);
  std::cout << name << "=" << (value == nullptr ? "(unset)" : value) << std::endl;
}

TEST(Pass, First) { std::cout << "pid " << getpid() << " seed " << muster::seed() << std::endl; }
TEST(Pass, Second) { std::cout << "pid " << getpid() << std::endl; }
TEST(Pass, Third) { muster::world().barrier(); }

MUSTER_NEEDS(World).ranks(3);

TEST(World, GathersInRankOrder) {
  struct Pair {
    int first;
    double second;
  };
  EXPECT_THAT(muster::world().all_gather(rank() * 10), ElementsAre(0, 10, 20));
  EXPECT_THAT(muster::world().all_gather(std::string(rank(), 'x')), ElementsAre("", "x", "xx"));
  EXPECT_THAT(muster::world().all_gather(rank() == 1), ElementsAre(false, true, false));
  EXPECT_EQ(muster::world().all_gather(Pair{rank(), rank() / 2.0}).at(1).second, 0.5);
  const std::vector<std::string> words(rank(), std::string("a\0b", 3));
  EXPECT_THAT(muster::world().all_gather(words).at(2),
              ElementsAre(std::string("a\0b", 3), std::string("a\0b", 3)));
}

TEST(World, BroadcastsFromAnyRoot) {
  for (int root = 0; root < size(); ++root) {
    EXPECT_EQ(muster::world().broadcast(std::vector<int>(rank(), 7), root),
              std::vector<int>(root, 7));
  }
  EXPECT_EQ(muster::world().broadcast(rank() == 2 ? "yes" : "no", 2), "yes");
  EXPECT_THROW(muster::world().broadcast(0, 3), std::invalid_argument);
}

TEST(World, CarriesValuesLargerThanASocketHolds) {
  const auto all =
      muster::world().all_gather(std::string(8 << 20, static_cast<char>('a' + rank())));
  EXPECT_TRUE(all.at(2) == std::string(8 << 20, 'c'));
}

TEST(World, BarrierHoldsUntilAllArrive) {
  const std::string mark = std::string(std::getenv("SCRATCH")) + "/arrived";
  if (rank() == 2) {
    usleep(100'000);
    std::ofstream(mark).close();
  }
  muster::world().barrier();
  EXPECT_TRUE(std::ifstream(mark).good());
}

TEST(Mixed, FailsOnRankOne) { EXPECT_NE(rank(), 1) << "the real cause"; }
TEST(Mixed, FailsEverywhere) { FAIL() << "the same everywhere"; }
TEST(Mixed, Skips) { GTEST_SKIP() << "not today"; }
TEST(Mixed, DISABLED_Off) { std::cout << "ran although disabled" << std::endl; }
TEST(Mixed, Passes) { RecordProperty("answer", 42); }

TEST(Seeded, FailsWithItsSeed) { EXPECT_NE(rank(), 1) << "seed " << muster::seed(); }

MUSTER_NEEDS(Fresh).fresh_process();
TEST(Fresh, First) { std::cout << "pid " << getpid() << std::endl; }
TEST(Fresh, Second) { std::cout << "pid " << getpid() << std::endl; }

class Sized : public testing::TestWithParam<int> {};
MUSTER_NEEDS(Sized).ranks(2, 3, 8).label("sized");
TEST_P(Sized, Runs) { EXPECT_LT(size(), 4); }
INSTANTIATE_TEST_SUITE_P(Each, Sized, testing::Values(1));

template <class T>
class Typed : public testing::Test {};
using Types = testing::Types<int, float>;
TYPED_TEST_SUITE(Typed, Types);
MUSTER_NEEDS(Typed, Runs).max_ranks(3);
TYPED_TEST(Typed, Runs) { EXPECT_EQ(size(), 3); }

MUSTER_NEEDS(Hardware, Nvlink).nvlink();
TEST(Hardware, Nvlink) { show("CUDA_VISIBLE_DEVICES"); }
MUSTER_NEEDS(Hardware, Hopper).min_compute(9, 0);
TEST(Hardware, Hopper) { show("CUDA_VISIBLE_DEVICES"); }

MUSTER_NEEDS(Shows, Variables).env("OWN", "rank {rank} of {world_size} {other}");
TEST(Shows, Variables) {
  for (const char* name :
       {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "GROUP_RANK", "MASTER_ADDR",
        "CUDA_VISIBLE_DEVICES", "NCCL_HOSTID", "NCCL_SOCKET_IFNAME", "OWN", "GIVEN",
        "MUSTER_CONNECT", "GTEST_TOTAL_SHARDS"}) {
    show(name);
  }
  std::cout << "local_rank " << muster::world().local_rank() << std::endl;
}

MUSTER_NEEDS(Slow).timeout(0.2);
TEST(Slow, TakesASecond) { sleep(1); }

class Small : public testing::TestWithParam<int> {};
MUSTER_NEEDS(Small).max_ranks(1).timeout(30);
INSTANTIATE_TEST_SUITE_P(, Small, testing::Range(0, 8));

// It ends once tests have been seen on MEETING different GPUs.
TEST_P(Small, Meets) {
  const auto place = std::filesystem::path(std::getenv("SCRATCH")) / "met";
  std::filesystem::create_directories(place / std::getenv("CUDA_VISIBLE_DEVICES"));
  while (std::distance(std::filesystem::directory_iterator(place), {}) <
         std::stoi(std::getenv("MEETING")))
    usleep(1000);
}

}  // namespace
