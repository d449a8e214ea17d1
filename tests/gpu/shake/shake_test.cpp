// --shake on a real GPU.

#include "tests/gpu/on_gpu.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class ShakenBug : public OnGpu, public WithParamInterface<std::pair<std::string, std::string>> {};

const std::vector<ShakenBug::ParamType> findings = {
    {"LuckyGraph.MissesACapturedEdge", "late:\n  set_to on stream"},
    {"LuckyGraph.MissesAnEdgeFromAKernelNode", "late:\n  set_to on stream"},
    {"LuckyGraph.MissesAnEdgeFromACopyNode", "late:\n  a copy on stream"},
    {"LuckyGraph.MissesAnEdgeInItsLastLaunch", "late:\n  doubled on stream"},
    {"LuckyGraph.MissesAnEdgeInTheSecondCopyOfAChild", "late:\n  doubled on stream"},
    {"LuckyGraph.MissesAnEdgeInAGraphForTheDevice", "late:\n  doubled on stream"},
    {"LuckyGraph.MissesAnEdgeInALoop", "late:\n  doubled on stream"},
    {"LuckyGraph.ReadsSharedMemory", "NaN:\n  the shared memory of a graph"},
    {"LuckyGraph.TakesItsOwnMemoryForZero", "NaN:\n  the new allocation of 1024 bytes"},
    {"Lucky.TakesManagedMemoryForZero", "NaN:\n  the new allocation of 8388608 bytes"},
    {"Lucky.MissesAWaitForThePerThreadStream", "late:\n  set_to on stream"},
    {"Lucky.MissesAWaitForACopyOfRows", "late:\n  a copy on stream"},
    {"Lucky.MissesAWaitForABusyStream", "this starts 10 ms late:\n  set_to on stream"},
    {"Lucky.DependentLaunchDoesNotWait", "late:\n  set_late on stream"},
    {"LuckyGrid.TwoBlocksMeet", "half of its blocks at once:\n  meet"},
    {"LuckyGrid.AWholeWaveMeets", "half of its blocks at once:\n  meet"},
    {"Lucky.ReadsPastABuffer", "ends at an unmapped page:\n  the allocation of 1024 bytes"},
    {"Lucky.WritesPastMemoryOfAPool", "wrote 4 bytes past the end of the allocation of 12 bytes"},
    {"Lucky.ReadsMemoryThatItGaveBackToAPool", "NaN:\n  the freed allocation of 1024 bytes"},
    {"Reported.UnusedTokensAreWeighedByZero", "NaN:\n  the new allocation of 4194304 bytes"},
    {"Reported.TheTailOfATileIsNotFilled", "NaN:\n  the shared memory of sum_of_a_tile"},
    {"Reported.AKernelIgnoresTheCallersStream", "late:\n  set_to on stream"},
    {"Reported.TwoStreamsShareTheirArguments", "late:\n  doubled on stream"},
    {"Reported.AnIdleBlockReadsGroupMinusOne", "starts at an unmapped page"}};

INSTANTIATE_TEST_SUITE_P(, ShakenBug, ValuesIn(findings), [](const auto& info) {
  return info.param.first.substr(info.param.first.find('.') + 1);
});

TEST_P(ShakenBug, IsNamedAndReplayed) {
  const auto& [test, says] = GetParam();
  if (run("lucky_on_gpu", test, {"--shake", "--shake-budget=32"}, 1) == 77) GTEST_SKIP() << said;
  std::cout << said;
  const Entry found = entry(test);
  EXPECT_THAT(found.message, AllOf(HasSubstr("passes as it is"), HasSubstr(says)));
  EXPECT_EQ(call({"sh", "-c", found.rerun}), 1);
}

/// How close a race must be for the shortest delay to lose it depends on the GPU.
TEST_F(OnGpu, ARaceInAGraphForTheDeviceIsRedHoweverClose) {
  const std::string test = "LuckyGraph.WinsNarrowlyInAGraphForTheDevice";
  for (const char* cycles : {"0", "2000", "6000"}) {
    env["LEAD_CYCLES"] = cycles;
    ASSERT_EQ(run("lucky_on_gpu", test, {"--shake-only=streams"}, 1), 1) << cycles;
    std::cout << said;
    EXPECT_THAT(entry(test).message, HasSubstr("is equal to 4")) << cycles;
  }
}

/// Each in fresh processes, where no stack has grown, nothing is set up, and no streams share a
/// queue of the hardware's.
TEST_F(OnGpu, BlocksNeitherHoldsALaunchNorTiesStreamsTogether) {
  const Words options = {"--shake-only=blocks", "--timeout=5"};
  for (const char* test : {"Sound.GrowsItsStack", "Sound.MayPrintAssertAndAllocate"}) {
    EXPECT_EQ(run("lucky_on_gpu", test, options, 1), 0);
    EXPECT_THAT(said, AllOf(HasSubstr("  shaken: blocks"), Not(HasSubstr("left out"))));
  }
  EXPECT_EQ(run("lucky_on_gpu", "Sound.HoldsOneStreamBack", options, 1), 0);
  EXPECT_THAT(said, HasSubstr("another stream was held up"));
}

TEST_F(OnGpu, DynamicParallelismGetsEveryVariationButBlocks) {
  EXPECT_EQ(run("nested_on_gpu", "Nested.*", {"--shake"}, 1), 0);
  EXPECT_THAT(said, AllOf(HasSubstr("  shaken: memory"), HasSubstr("at the start, stream 1")));
  EXPECT_THAT(said, HasSubstr("left out: blocks: a kernel's module has dynamic parallelism"));
}

TEST_F(OnGpu, SoundTestsPassWhenShaken) {
  env["MENDED"] = "1";
  EXPECT_EQ(run("lucky_on_gpu", "-Sound.HoldsOneStreamBack", {"--shake"}, 1), 0);
  std::cout << said;
  EXPECT_THAT(outcomes(), Each(Pair(_, AnyOf("passed", "skipped"))));
  const bool has_loops = outcomes().contains("SoundGraph.Loops");
  EXPECT_THAT(said, HasSubstr(has_loops ? "(3 in part), 1 not" : "(1 in part), 1 not"));
  EXPECT_THAT(said, HasSubstr("it is a speed case"));
}

}  // namespace
}  // namespace muster::testing_support
