// Host tests that act as kernels under a tool would.

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <muster/muster.hpp>

namespace {

TEST(Subject, Gathers) {
  EXPECT_THAT(muster::world().all_gather(muster::world().rank()), testing::ElementsAre(0, 1));
  EXPECT_EQ(std::getenv("BAD"), nullptr) << "this pass is bad";
  std::cout << "gathered with seed " << muster::seed() << std::endl;
}

TEST(Subject, Measures) {
  int calls = 0;
  muster::measure("count", [&] { return ++calls; });
  std::cout << calls << " calls" << std::endl;
}

TEST(Subject, WaitsToBeKilled) {
  muster::world().barrier();
  std::cout << "waiting" << std::endl;
  for (;;) ::pause();
}

TEST(Subject, Races) {
  if (muster::world().rank() != 1) return;
  std::ofstream(std::getenv("MUSTER_CAPTURE") + std::string(".log"), std::ios::app)
      << "========= Error: Race reported between Write access at race()\n"
         "=========     and Read access at race() [64 hazards]\n========= \n";
}

TEST(Subject, ComesAfter) { EXPECT_EQ(muster::world().broadcast(7, 0), 7); }

}  // namespace
