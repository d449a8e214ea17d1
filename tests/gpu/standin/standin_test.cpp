// The GPU fixtures on a machine of 8 GPUs, which the stand-in driver and runtime provide.

#include <cstdlib>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class EightGpus : public MusterRun {
 protected:
  EightGpus() {
    const char* path = std::getenv("LD_LIBRARY_PATH");
    env["LD_LIBRARY_PATH"] = STANDIN_FOLDER + (path == nullptr ? "" : ":" + std::string(path));
    env["MUSTER_STANDIN"] = "gpus=8 order=7,6,5,4,3,2,1,0 nvlink=all";
    env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  }

  int run_on(int ranks, const std::string& filter, Words options = {}) {
    options.emplace_back("--fail-on-skip");
    return run("standin_gpu_subject", filter, options, ranks);
  }
};

TEST_F(EightGpus, EachRankKeepsToItsOwnGpu) {
  EXPECT_EQ(run_on(8, "OneGpuEach.*:Timer.Gives*"), 0);
  EXPECT_THAT(entries(), AllOf(SizeIs(4), Each(Field(&Entry::world_size, 8))));
}

TEST_F(EightGpus, ARankWithTwoWorksOnTheOneThatItChose) {
  for (const int ranks : {4, 3, 1}) {
    EXPECT_EQ(run_on(ranks, "TwoGpusEach*:Timer.UsesTheChosenGpu:Comm.*"), 0) << said;
    EXPECT_THAT(entries(), AllOf(SizeIs(9), Each(Field(&Entry::world_size, ranks))));
  }
}

TEST_F(EightGpus, TwoBuildsTakeTurnsOnTheSameGpusInEveryMode) {
  write("old", "#!/bin/sh\nIS_OLD=1 exec '" + program("standin_gpu_subject") + "' \"$@\"\n");
  std::filesystem::permissions(dir / "old", std::filesystem::perms::owner_all);
  const std::string test = "Timer.IsATenthFasterInTheOldBuild";
  env["MUSTER_CUPTI"] = "";
  EXPECT_EQ(run_on(2, test, {"--against=old", "--against-time=0"}), 1);
  for (const std::string name : {"cold", "graph", "hot", "twin"})
    EXPECT_THAT(entry(test).message, HasSubstr('"' + name + "\" is slower: +10.0%"));
#ifdef HAS_TRACER
  EXPECT_THAT(entry(test).message, HasSubstr(R"(one call on rank 0 runs:
  old  10.00 µs in 1 x gemm(float*), grid 132x1x1, block 128x1x1, 96 registers
  new  10.00 µs in 1 x gemm(float*), grid 132x1x1, block 128x1x1, 168 registers
  new  1.000 µs in 2 x pad, grid 1x1x1, block 128x1x1, 16 registers
)"));
#endif
  env["MUSTER_CUPTI"] = dir / "absent.so";
  EXPECT_EQ(run_on(1, test, {"--against=old", "--against-time=0"}), 1);
  EXPECT_THAT(entry(test).message,
              AllOf(HasSubstr("slower: +10.0%"), HasSubstr("new  cannot trace")));
}

TEST_F(EightGpus, HonestTimesPassWithOrWithoutATracer) {
  for (const std::string cupti : {"", "absent.so"}) {
    env["MUSTER_CUPTI"] = cupti;
    EXPECT_EQ(run_on(2, "Honest.*"), 0) << said;
    EXPECT_THAT(entries(), SizeIs(5));
  }
}

TEST_F(EightGpus, RanksThatPreemptEachOtherAreNotTakenForEscapedWork) {
  EXPECT_EQ(run_on(8, "OneGpuEach.TheTimerOpensNoOther", {"--gtest_repeat=100"}), 0);
}

TEST_F(EightGpus, ATimeThatCannotBeTrueFailsOnItsRank) {
  env["MUSTER_CUPTI"] = "";
  EXPECT_EQ(run_on(2, "Lying.*"), 1);
  const std::map<std::string, std::string> lies = {
#ifdef HAS_TRACER
      {"ForgetsToJoin", "spin on stream 2 is not waited for by the timed stream 1"},
      {"IgnoresItsStream", "spin on stream 2 does not wait for the timed stream 1"},
      {"IgnoresItsStreamForWorkThatEndsEarly", "brief on stream 2 does not wait for"},
      {"LeavesWorkThatNoTraceShows", "no kernel, copy or memset that a trace shows"},
      {"WaitsForAStreamOfItsOwn", "spin on stream 2 does not wait for the timed stream 1"},
      {"TimesOnlyTheLaunch", "returns while GPU work runs (spin on stream 2 ends last)"},
#endif
      {"BeatsTheMemoryBus", "for its `bytes`"},
      {"BeatsTheTensorCores", "for its `flops`"},
      {"ReplaysAGraphThatWritesNothing", "output.to_host()"}};
  for (const auto& [test, says] : lies) {
    EXPECT_THAT(entry("Lying." + test).blamed, ElementsAre(1)) << test;
    EXPECT_THAT(entry("Lying." + test).message, HasSubstr(says)) << test;
  }
  EXPECT_THAT(contents(out / "measurements.csv"), Not(HasSubstr("Beats")));
}

TEST_F(EightGpus, WorkThatOutlastsItsTimerFailsWithoutATracerToo) {
  env["MUSTER_CUPTI"] = "absent.so";
  EXPECT_EQ(run_on(2, "Lying.Forgets*:Lying.IgnoresItsStream:Lying.TimesOnly*"), 1);
  EXPECT_THAT(entries(), AllOf(SizeIs(3), Each(Field(&Entry::blamed, ElementsAre(1))),
                               Each(Field(&Entry::message, HasSubstr("cannot be true")))));
}

TEST_F(EightGpus, ARankThatSharesHasNoSecondGpu) {
  // The last rank is alone on its simulated node, and sees all the GPUs.
  EXPECT_EQ(run_on(9, "AnyGpus.*", {"--share-gpus"}), 0);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::world_size, 9)));
}

TEST_F(EightGpus, AFaultOnAnyGpuFailsTheTestThatCausedIt) {
  const std::map<std::string, std::string> faults = {
      {"Fault.OnTheSecondGpu", "cudaErrorIllegalAddress"},
      {"Fault.OnTheFirstGpu", "cudaErrorIllegalAddress"},
      {"Fault.OnAPeersGpu", "cudaErrorIllegalAddress"},
      {"Fault.LaunchOnAnotherGpusStream", "cudaErrorInvalidResourceHandle"},
      {"Fault.PastTheEndOnTheSecondGpu", "1 element past its end, at [4]"}};
  for (const auto& [test, says] : faults) {
    EXPECT_EQ(run_on(4, test), 1) << test;
    EXPECT_THAT(entry(test).blamed, ElementsAre(2)) << test;
    EXPECT_THAT(entry(test).message, HasSubstr(says)) << test;
  }
}

TEST_F(EightGpus, AnAbortDoesNotHangBehindAGraph) {
  for (const std::string test :
       {"Aborted.BehindTheTimersGraph", "Aborted.OwnCommunicatorBehindTheTimersGraph",
        "Aborted.BehindTheTestsGraph"}) {
    EXPECT_EQ(run_on(8, test, {"--grace", "20"}), 1) << test;
    EXPECT_THAT(entry(test).blamed, ElementsAre(2)) << entry(test).message;
    for (int rank = 0; rank < 8; ++rank)
      EXPECT_TRUE(remove(dir / ("torn_down" + std::to_string(rank)))) << test << " on " << rank;
  }
}

}  // namespace
}  // namespace muster::testing_support
