// The runner on machines that the stand-in driver libraries describe.

#include <cstdlib>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class OnMachine : public MusterRun {
 protected:
  void pretend(const std::string& machine) {
    const char* path = std::getenv("LD_LIBRARY_PATH");
    env["LD_LIBRARY_PATH"] = STANDIN_FOLDER + (path == nullptr ? "" : ":" + std::string(path));
    env["MUSTER_STANDIN"] = machine;
    env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  }
};

TEST_F(OnMachine, TheDefaultIsOneRankPerGpu) {
  pretend("gpus=3");
  ASSERT_EQ(call({program("ordinary"), "--gtest_filter=Shows.*", "-o", out}), 0);
  EXPECT_EQ(entry("Shows.Variables").world_size, 3);
  EXPECT_THAT(log(2), ContainsRegex("CUDA_VISIBLE_DEVICES=GPU-[-0-9a-f]+,GPU-[-0-9a-f]+,GPU-[-0-9a-"
                                    "f]+\nNCCL_HOSTID=.unset."));
}

TEST_F(OnMachine, SharedGpusLookLikeSeveralNodes) {
  pretend("gpus=2");
  EXPECT_EQ(run("ordinary", "Shows.*", {}, 5), 2);
  EXPECT_THAT(said, HasSubstr("--share-gpus"));
  ASSERT_EQ(run("ordinary", "Shows.*", {"--share-gpus"}, 5), 0);
  EXPECT_THAT(log(3), AllOf(HasSubstr("\nLOCAL_RANK=1\nLOCAL_WORLD_SIZE=2\nGROUP_RANK=1\n"),
                            HasSubstr("NCCL_HOSTID=muster-node-1\nNCCL_SOCKET_IFNAME=lo\n"),
                            HasSubstr("local_rank 3\n")));
  EXPECT_THAT(log(4), HasSubstr("\nLOCAL_RANK=0\nLOCAL_WORLD_SIZE=1\nGROUP_RANK=2\n"));
}

TEST_F(OnMachine, ThePlanAvoidsADeadLinkAndNumbersGpusAsNvidiaSmiDoes) {
  pretend("gpus=4 order=3,2,1,0 nvlink=all dead_nvlink=0-3,1-3,2-3 compute=8.0");
  ASSERT_EQ(muster("plan", {program("ordinary"), "--gtest_filter=Hardware.*"}), 0);
  EXPECT_THAT(said, HasSubstr("3 ranks on GPUs 2, 1, 0:\n  Hardware.Nvlink\n"));
  EXPECT_THAT(
      said,
      HasSubstr("Hardware.Hopper  needs 1 GPU with compute capability 9.0; the best here has 8.0"));
}

TEST_F(OnMachine, SevenMigInstancesAreNotTakenForSevenCards) {
  pretend("gpus=1 mig=0 instances=7");
  ASSERT_EQ(run("ordinary", "Shows.*", {"--needs", "gpu"}, 7), 0);
  EXPECT_THAT(log(6),
              AllOf(HasSubstr("\nLOCAL_RANK=6\n"), HasSubstr("NCCL_HOSTID=muster-rank-6\n")));
  for (const char* need : {"nccl", "peer_access"}) {
    EXPECT_EQ(run("ordinary", "Shows.*", {"--needs", need, "--fail-on-skip"}, 7), 1) << need;
    EXPECT_THAT(entry("Shows.Variables").message, HasSubstr("--share-gpus would run it"));
    ASSERT_EQ(run("ordinary", "Shows.*", {"--needs", need, "--share-gpus"}, 7), 0) << need;
    EXPECT_THAT(log(6), ContainsRegex("DEVICES=MIG-[-0-9a-f]+\nNCCL_HOSTID=muster-node-6\n"));
  }
}

TEST_F(OnMachine, AGpuThatAdmitsOneProcessIsSharedOnlyThroughMps) {
  pretend("gpus=2 exclusive=0,1");
  EXPECT_EQ(run("ordinary", "Pass.*", {"--share-gpus"}, 4), 2);
  EXPECT_THAT(said, HasSubstr("GPU 0 is in exclusive-process compute mode"));
  EXPECT_EQ(run("ordinary", "Pass.*", {"--share-gpus"}, 2), 0);
  pretend("gpus=2 exclusive=0,1 mps=yes");
  EXPECT_EQ(run("ordinary", "Pass.*", {"--share-gpus"}, 4), 0);
}

TEST_F(OnMachine, GroupsOnDifferentGpusKeepTheirLogsApart) {
  write("topo.txt",
        "\tGPU0\tGPU1\tGPU2\tGPU3\nGPU0\t X \tSYS\tSYS\tSYS\nGPU1\tSYS\t X \tSYS\tSYS\n"
        "GPU2\tSYS\tSYS\t X \tNV4\nGPU3\tSYS\tSYS\tNV4\t X \n");
  env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  ASSERT_EQ(run("ordinary", "Hardware.Nvlink:Shows.*", {"--topology", "topo.txt"}, 2), 0);
  EXPECT_THAT(log(1), HasSubstr("Hardware.Nvlink\nCUDA_VISIBLE_DEVICES=2,3\n[       OK ]"));
  EXPECT_THAT(log(1), HasSubstr("CUDA_VISIBLE_DEVICES=0,1\n"));
  EXPECT_THAT(contents(out / "summary.md"), HasSubstr("topo.txt"));
}

TEST_F(OnMachine, AnUnfitMachineIsAnErrorAndReplacesAnEarlierPass) {
  const std::map<std::string, std::string> faults = {{"gpus=2 fail=cuInit:803", "cuInit"},
                                                     {"gpus=2 hang=cuInit", "no answer in 2 s"},
                                                     {"gpus=2 crash=cuInit", "killed by SIG"},
                                                     {"gpus=1", "found 1 GPU"}};
  for (const auto& [machine, cause] : faults) {
    pretend("gpus=2");
    ASSERT_EQ(run("ordinary", "Pass.*", {}, 2), 0);
    pretend(machine);
    EXPECT_EQ(run("ordinary", "Pass.*", {"--probe-timeout", "2", "--require-gpus", "2"}, 2), 3)
        << machine;
    EXPECT_THAT(said, HasSubstr(cause));
    EXPECT_EQ(verdict(), "error");
    EXPECT_THAT(contents(out / "junit.xml"), HasSubstr("<error"));
  }
}

}  // namespace
}  // namespace muster::testing_support
