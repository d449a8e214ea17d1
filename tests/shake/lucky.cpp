// Tests for the stand-in driver, which they reach as the CUDA runtime does. Each Lucky one has a
// bug that an ordinary run does not show, on the last rank, unless MENDED is set.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "fixtures/shake/driver.hpp"
#include "tests/shake/kernel.hpp"

namespace {

void* library() { return dlopen("libcuda.so.1", RTLD_NOW); }

template <class... Arguments>
int driver(const char* name, Arguments... arguments) {
  void* function = nullptr;
  reinterpret_cast<int (*)(const char*, void**)>(dlsym(library(), "cuGetProcAddress_v2"))(
      name, &function);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

const Kernel set_ones{"set_ones",
                      [](const auto& a, const auto&) { std::fill_n(a.out, a.count, 1); }};
const Kernel add_one{"add_one", [](const auto& a, const auto&) {
                       for (int i = 0; i < a.count; ++i) a.out[i] = a.in[i] + 1;
                     }};
const Kernel ones_from_shared{"ones_from_shared", [](const auto& a, const auto& shared) {
                                std::fill_n(a.out, a.count, 1 + 0 * shared[3]);
                              }};
const Kernel dawdle{"dawdle", [](const auto&, const auto&) {
                      std::this_thread::sleep_for(std::chrono::milliseconds(20));
                    }};
const Kernel meet{"meet", set_ones.run, true};
const Kernel look_up{.name = "look_up", .run = set_ones.run, .needs_cache = true};
const Kernel peek{"peek", [](const auto& a, const auto&) {
                    static_cast<void>(*static_cast<const volatile float*>(a.in + a.count));
                  }};

class Device : public testing::Test {
 protected:
  static constexpr int count = 64;

  ~Device() override {
    for (float* array : arrays_) EXPECT_EQ(driver("cuMemFree", array), 0);
  }

  float* allocate(std::size_t size = count) {
    EXPECT_EQ(driver("cuMemAlloc", &arrays_.emplace_back(), size * sizeof(float)), 0);
    return arrays_.back();
  }
  float* zeros(std::size_t size = count) {
    float* array = allocate(size);
    std::fill_n(array, size, 0);
    return array;
  }
  static void* new_stream() {
    void* stream = nullptr;
    driver("cuStreamCreate", &stream);
    return stream;
  }
  static void launch(const Kernel& kernel, void* stream, Kernel::Arguments arguments,
                     int blocks = 1, const char* how = "cuLaunchKernel") {
    void* first = &arguments;
    driver(how, &kernel, blocks, 1, 1, 1, 1, 1, 0, stream, &first);
  }
  static void order(void* earlier, void* later) {
    void* event = nullptr;
    driver("cuEventCreate", &event);
    driver("cuEventRecord", event, earlier);
    driver("cuStreamWaitEvent", later, event);
  }
  static void expect_all(const float* array, float value, int size = count) {
    driver("cuCtxSynchronize");
    EXPECT_EQ(std::count(array, array + size, value), size) << "the first is " << array[0];
  }
  void set_and_check() {
    float* x = allocate();
    launch(set_ones, first, {nullptr, x, count});
    expect_all(x, 1);
  }
  void count_launches() {
    const auto launches = reinterpret_cast<int (*)()>(dlsym(library(), "standin_launches"));
    const int before = launches();
    set_and_check();
    EXPECT_EQ(launches() - before, 1);
  }

  const bool has_bug = std::getenv("MENDED") == nullptr &&
                       std::stoi(std::getenv("RANK")) + 1 == std::stoi(std::getenv("WORLD_SIZE"));
  void* const first = new_stream();
  void* const second = new_stream();

 private:
  std::vector<float*> arrays_;
};

class Lucky : public Device {};
class Odd : public Device {};

TEST_F(Lucky, MissesAWait) {
  float *x = zeros(), *y = zeros(), *other = zeros();
  launch(add_one, first, {other, other, count});
  launch(set_ones, first, {nullptr, x, count});
  if (!has_bug) order(first, second);
  launch(add_one, second, {x, y, count});
  launch(add_one, first, {other, other, count});
  expect_all(y, 2);
}

TEST_F(Lucky, TakesMemoryForZero) {
  float* y = allocate();
  float* x = has_bug ? allocate(count + 1) : zeros(count + 1);
  allocate();
  launch(add_one, first, {x, y, count});
  expect_all(y, 1);
}

TEST_F(Lucky, ReadsSharedMemory) {
  float* y = allocate();
  launch(has_bug ? ones_from_shared : set_ones, first, {nullptr, y, count});
  expect_all(y, 1);
}

TEST_F(Lucky, ReadsPastTheEnd) {
  launch(peek, first, {zeros(), nullptr, has_bug ? count : count - 1});
  driver("cuCtxSynchronize");
}

TEST_F(Lucky, ReadsBeforeTheStart) {
  launch(peek, first, {zeros(), nullptr, has_bug ? -1 : 0});
  driver("cuCtxSynchronize");
}

TEST_F(Lucky, WritesIntoTheSlack) {
  float* y = zeros(3);
  launch(set_ones, first, {nullptr, y, has_bug ? 4 : 3});
  expect_all(y, 1, 3);
}

/// Bugs whose signs reach past one run of their test.
class Sly : public Device {
 protected:
  static void TearDownTestSuite() { EXPECT_TRUE(std::exchange(all_were_zero, true)); }
  static inline bool all_were_zero = true;
};

TEST_F(Sly, AbandonsACapture) {
  set_and_check();
  driver("cuStreamBeginCapture", second, 0);
  driver("cuStreamDestroy", second);
  launch(set_ones, first, {nullptr, zeros(3), 4});
}

TEST_F(Sly, FailsTheTearDown) {
  all_were_zero = *allocate(7) == 0;
  set_and_check();
}

TEST_F(Sly, FindsAnOldAnswerInItsOutput) {
  for (const int written : {9, 8}) {
    float* y = nullptr;
    driver("cuMemAlloc", &y, 9 * sizeof(float));
    launch(set_ones, first, {nullptr, y, written});
    expect_all(y, 1, 9);
    driver("cuMemFree", y);
  }
}

TEST_F(Sly, RacesForAnAnswerThatItsLastRunLeft) {
  float* x = allocate(11);
  launch(set_ones, first, {nullptr, x, 11});
  EXPECT_EQ(x[0], 1);
}

TEST_F(Sly, LoadsAKernelWhichOrdersItsStreams) {
  static bool is_loaded = false;
  float *x = zeros(), *y = zeros();
  launch(set_ones, first, {nullptr, x, count});
  if (!std::exchange(is_loaded, true)) driver("cuCtxSynchronize");
  launch(add_one, second, {x, y, count});
  expect_all(y, 2);
}

TEST_F(Sly, RacesOnlyInItsFirstRun) {
  static bool has_run = false;
  if (std::exchange(has_run, true)) return;
  float *x = zeros(), *y = zeros();
  launch(set_ones, first, {nullptr, x, count});
  launch(add_one, second, {x, y, count});
  expect_all(y, 2);
}

TEST_F(Sly, TakesItsBlocksForResident) {
  float* x = zeros();
  launch(set_ones, first, {nullptr, x, count}, 6);
  launch(meet, first, {nullptr, x, count}, 10,
         has_bug ? "cuLaunchKernel" : "cuLaunchCooperativeKernel");
  launch(set_ones, first, {nullptr, x, count}, 100);
  expect_all(x, 1);
}

TEST_F(Sly, NeedsItsCache) {
  float* x = zeros();
  launch(look_up, first, {nullptr, x, count}, 4);
  expect_all(x, 1);
}

TEST_F(Sly, DoesNotWaitForASlowKernel) { launch(look_up, first, {}, 4); }

TEST_F(Sly, GrowsItsStack) {
  static const Kernel deep{.name = "deep",
                           .run = set_ones.run,
                           .stack_bytes = 4096,
                           .hides_stack = std::getenv("HIDES_STACK") != nullptr};
  float* x = zeros();
  launch(deep, first, {nullptr, x, count}, 4);
  expect_all(x, 1);
}

TEST_F(Sly, MayPrint) {
  static const Kernel talkative{.name = "talkative", .run = set_ones.run, .prints = true};
  float* x = zeros();
  launch(talkative, first, {nullptr, x, count}, 4);
  expect_all(x, 1);
}

TEST_F(Sly, LaunchesFromAKernel) {
  static const Kernel parent{.name = "parent", .run = set_ones.run, .has_children = true};
  float* x = zeros();
  launch(parent, first, {nullptr, x, count}, 4);
  expect_all(x, 1);
}

/// MOOD hides its two bugs in one way or another.
TEST_F(Sly, IsMoody) {
  const std::string mood = std::getenv("MOOD") != nullptr ? std::getenv("MOOD") : "";
  if (mood == "skips") GTEST_SKIP();
  if (mood == "idles") return;
  ASSERT_NE(mood, "fails");
  static const Kernel parent{
      .name = "parent", .run = set_ones.run, .needs_all_blocks = true, .has_children = true};
  float *x = has_bug ? allocate() : zeros(), *y = zeros();
  launch(add_one, first, {x, x, count}, mood == "nests" ? 6 : 1);
  launch(mood == "nests" ? parent : meet, first, {nullptr, y, count}, 10,
         has_bug ? "cuLaunchKernel" : "cuLaunchCooperativeKernel");
  expect_all(x, 1);
}

TEST_F(Sly, RacesAfterOtherStreams) {
  const int others = std::getenv("STREAMS") != nullptr ? std::stoi(std::getenv("STREAMS")) : 0;
  for (int one = 0; one < others; ++one) launch(set_ones, new_stream(), {nullptr, zeros(), count});
  float *x = zeros(), *y = zeros();
  launch(set_ones, first, {nullptr, x, count});
  launch(add_one, second, {x, y, count});
  expect_all(y, 2);
}

TEST_F(Sly, CrashesOnNewMemory) {
  if (std::getenv("SKIPS") != nullptr) GTEST_SKIP();
  if (has_bug && std::isnan(*allocate())) std::abort();
}

TEST_F(Sly, HoldsOneStreamBack) {
  float *x = zeros(), *y = zeros();
  for (int turn = 0; turn < 100; ++turn) {
    unsigned is_open = 0;
    driver("cuStreamWaitValue32", first, &is_open, 1);
    launch(set_ones, first, {nullptr, x, count}, 4);
    launch(set_ones, second, {nullptr, y, count}, 4);
    driver("cuStreamSynchronize", second);
    std::atomic_ref(is_open).store(1);
    expect_all(x, 1);
  }
}

TEST_F(Sly, TakesBlocksForResidentOnItsSecondStream) {
  float* x = zeros();
  static const Kernel slow{"slow", [](const auto&, const auto&) {
                             std::this_thread::sleep_for(std::chrono::milliseconds(600));
                           }};
  launch(slow, first, {}, 4);
  order(first, second);
  launch(meet, second, {nullptr, x, count}, 10);
  expect_all(x, 1);
}

TEST_F(Sly, OverrunsAWorkspaceThatIsMadeOnce) {
  static float* workspace = nullptr;
  if (workspace == nullptr) driver("cuMemAlloc", &workspace, count * sizeof(float));
  launch(peek, first, {workspace, nullptr, count});
  set_and_check();
}

/// UNLUCKY has a letter for each run, and an x for those that fail.
void fail_by_chance() {
  const std::string runs = std::getenv("SCRATCH") + std::string("/runs");
  std::ofstream(runs, std::ios::app) << '.';
  const std::size_t run = std::filesystem::file_size(runs) - 1;
  if (std::string(std::getenv("UNLUCKY")).find('x', run) == run) ADD_FAILURE() << "bad luck";
}

TEST_F(Sly, IsUnlucky) {
  set_and_check();
  fail_by_chance();
}

TEST_F(Sly, IsUnluckyAndTakesMemoryForZero) {
  float* x = allocate();
  launch(add_one, first, {x, x, count});
  expect_all(x, 1);
  fail_by_chance();
}

TEST_F(Sly, IsUnluckyAndRacesOnlyInItsFirstRun) {
  static bool has_run = false;
  if (!std::exchange(has_run, true)) {
    float* x = zeros();
    launch(set_ones, first, {nullptr, x, count});
    if (has_bug) {
      EXPECT_EQ(x[0], 1);
    }
    expect_all(x, 1);
  }
  fail_by_chance();
}

TEST_F(Sly, RacesForAnAnswerThatOutlivesIt) {
  static float x = 0;
  launch(set_ones, first, {nullptr, &x, 1});
  if (!has_bug) driver("cuCtxSynchronize");
  EXPECT_EQ(x, 1);
  driver("cuCtxSynchronize");
}

TEST_F(Sly, RunsOnceAndSeesNaNOnce) {
  static int runs = 0;
  ASSERT_EQ(++runs, 1);
  set_and_check();
  if (*allocate(5) != 0) fail_by_chance();
}

TEST_F(Sly, RunsOncePerProcessAndCountsLaunches) {
  static int runs = 0;
  EXPECT_EQ(++runs, 1);
  count_launches();
}

TEST_F(Sly, FailsWithoutAGpu) { EXPECT_FALSE(has_bug); }

TEST_F(Sly, LeavesALockAtNaN) {
  const std::string lock = std::getenv("SCRATCH") + std::string("/lock");
  ASSERT_TRUE(std::filesystem::create_directory(lock));
  set_and_check();
  ASSERT_EQ(*allocate(5), 0);
  std::filesystem::remove(lock);
}

TEST_F(Sly, SkipsAtNaN) {
  set_and_check();
  if (*allocate(5) != 0) GTEST_SKIP();
}

TEST_F(Sly, SkipsAtNaNOnOneRank) {
  if (std::getenv("IDLES") != nullptr) return;
  set_and_check();
  if (std::isnan(*allocate(5)) && has_bug && std::getenv("RANK") == std::string("1")) GTEST_SKIP();
}

TEST_F(Sly, TrustsManagedMemory) {
  float *x = nullptr, *y = allocate();
  driver("cuMemAllocManaged", &x, 15 * sizeof(float), 1);
  if (!has_bug) std::fill_n(x, 15, 0);
  launch(add_one, first, {x, y, 15});
  expect_all(y, 1, 15);
}

/// Only the tear-down, or with AT_EXIT the exit, shows what these have noted.
class Company : public Device {
 protected:
  static void TearDownTestSuite() {
    EXPECT_FALSE(std::exchange(is_open, false));
    if (std::getenv("AT_EXIT") != nullptr) {
      std::atexit(check_at_exit);
      return;
    }
    EXPECT_FALSE(std::exchange(has_fault, false));
    EXPECT_FALSE(std::exchange(has_other_fault, false));
  }
  static void check_at_exit() {
    if (has_fault) std::_Exit(9);
    if (has_other_fault || owes_the_exit) std::_Exit(8);
  }
  bool loses_a_race() {
    float* x = zeros();
    launch(set_ones, first, {nullptr, x, count});
    const bool has_lost = x[0] != 1;
    expect_all(x, 1);
    return has_lost && has_bug;
  }

  static inline bool has_fault = false;
  static inline bool has_other_fault = false;
  static inline bool is_open = false;
  static inline bool owes_the_exit = false;
  static inline bool is_prepared = false;
  static inline bool predecessor_has_lost = false;
};

TEST_F(Company, Prepares) {
  set_and_check();
  is_prepared = true;
}
TEST_F(Company, RacesIfPrepared) {
  if (!is_prepared) GTEST_SKIP();
  has_fault |= loses_a_race();
}
TEST_F(Company, Races) { has_fault |= loses_a_race(); }
TEST_F(Company, RacesToo) { has_other_fault |= loses_a_race(); }
TEST_F(Company, OpensAndRaces) {
  is_open = owes_the_exit = true;
  has_fault |= loses_a_race();
}
TEST_F(Company, ClosesAndSkips) {
  is_open = owes_the_exit = false;
  GTEST_SKIP();
}
TEST_F(Company, IsSound) { set_and_check(); }
TEST_F(Company, NoticesTheShaker) { count_launches(); }
TEST_F(Company, IsKnownToFail) { EXPECT_FALSE(loses_a_race()); }
TEST_F(Company, LosesForTheNext) {
  if (std::getenv("IDLES") == nullptr) predecessor_has_lost = loses_a_race();
}
TEST_F(Company, PassesItOn) {
  set_and_check();
  has_fault |= predecessor_has_lost;
}
TEST_F(Company, LooksOn) { set_and_check(); }
TEST_F(Company, AlwaysSpoils) {
  if (std::getenv("SKIPS") != nullptr) GTEST_SKIP();
  set_and_check();
  has_fault |= has_bug;
}
TEST_F(Company, NeedsNoGpu) { EXPECT_NE(first, second); }

class Elsewhere : public Company {};
TEST_F(Elsewhere, PassesItOnToo) {
  set_and_check();
  has_fault |= predecessor_has_lost;
}

class NodeByNode : public Device {
 protected:
  NodeByNode() { driver("cuGraphCreate", &graph, 0); }

  void* add(const Kernel& kernel, Kernel::Arguments arguments, std::vector<void*> earlier) const {
    void *node = nullptr, *argument = &arguments;
    const muster::shake::KernelNode launch{.function = const_cast<Kernel*>(&kernel),
                                           .arguments = &argument};
    driver("cuGraphAddKernelNode", &node, graph, earlier.data(), earlier.size(), &launch);
    return node;
  }

  void* graph = nullptr;
};

TEST_F(NodeByNode, MissesAnEdge) {
  float *x = zeros(), *y = zeros(), *other = zeros();
  void* root = add(add_one, {other, other, count}, {});
  void* writer = add(set_ones, {nullptr, x, count}, {root});
  add(add_one, {x, y, count}, has_bug ? std::vector{root} : std::vector{root, writer});
  driver("cuGraphLaunch", graph, first);
  expect_all(y, 2);
}

TEST_F(NodeByNode, ReadsSharedMemory) {
  float* y = zeros();
  add(has_bug ? ones_from_shared : set_ones, {nullptr, y, count}, {});
  driver("cuGraphLaunch", graph, first);
  expect_all(y, 1);
}

TEST_F(NodeByNode, MissesAnEdgeInItsLastTurn) {
  float *x = zeros(), *y = zeros();
  void* writer = add(add_one, {x, x, count}, {});
  add(add_one, {x, y, count}, has_bug ? std::vector<void*>{} : std::vector{writer});
  driver("cuGraphLaunch", graph, first);
  driver("standin_turn", graph, first);
  expect_all(y, 3);
}

TEST_F(NodeByNode, MissesAnEdgeInAGraphForTheDevice) {
  float *x = zeros(), *y = zeros();
  void* writer = add(set_ones, {nullptr, x, count}, {});
  std::vector<void*> earlier;
  if (std::getenv("CLOSE_RACE") == nullptr) earlier.push_back(add(dawdle, {}, {}));
  if (!has_bug) earlier.push_back(writer);
  add(add_one, {x, y, count}, earlier);
  const std::uint64_t flags = muster::shake::instantiate_for_device_launch;
  ASSERT_EQ(driver("cuGraphInstantiateWithFlags", &graph, graph, flags), 0);
  driver("cuGraphLaunch", graph, first);
  expect_all(y, 2);
}

TEST_F(NodeByNode, IsLaunchedOften) {
  constexpr int launches = 50;
  float* y = zeros();
  add(add_one, {y, y, count}, {});
  for (int launch = 0; launch < launches; ++launch) driver("cuGraphLaunch", graph, first);
  expect_all(y, launches);
}

TEST_F(NodeByNode, HasALoop) {
  constexpr int turns = 500;
  float* y = zeros();
  add(add_one, {y, y, count}, {});
  driver("cuGraphLaunch", graph, first);
  for (int turn = 1; turn < turns; ++turn) driver("standin_turn", graph, first);
  expect_all(y, turns);
}

class InOrder : public Device {
 protected:
  static inline bool is_prepared = false;
};

TEST_F(InOrder, Prepares) {
  const std::string mark = std::getenv("SCRATCH") + std::string("/prepared") + std::getenv("RANK");
  if (std::getenv("PREPARES_ONCE") != nullptr) {
    ASSERT_FALSE(std::filesystem::exists(mark));
    std::ofstream(mark) << "once";
  }
  is_prepared = true;
}

TEST_F(InOrder, NeedsThat) {
  ASSERT_TRUE(is_prepared);
  float *x = has_bug ? allocate(13) : zeros(13), *y = allocate();
  launch(add_one, first, {x, y, 13});
  expect_all(y, 1, 13);
}

TEST_F(Odd, UsesNoGpu) { EXPECT_NE(first, second); }

TEST_F(Odd, SharesMemory) {
  EXPECT_EQ(driver("cuIpcGetMemHandle", nullptr, zeros(100)), 0);
  set_and_check();
}

TEST_F(Odd, CountsLaunches) { count_launches(); }

TEST_F(Odd, RunsOncePerProcess) {
  static int runs = 0;
  EXPECT_EQ(++runs, 1);
  set_and_check();
}

TEST_F(Odd, RunsOnlyOnce) {
  const std::string mark = std::getenv("SCRATCH") + std::string("/ran") + std::getenv("RANK");
  EXPECT_FALSE(std::filesystem::exists(mark));
  std::ofstream(mark) << "once";
  set_and_check();
}

}  // namespace
