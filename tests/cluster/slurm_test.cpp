// muster within Slurm's allocations, however they ask for their GPUs.

#include "core/text/phrases.hpp"
#include "tests/cluster/in_cluster.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Allocation : public InCluster {
 protected:
  void SetUp() override {
    InCluster::SetUp();
    env["MUSTER_STANDIN"] = "gpus=2";
  }

  int run_within(const std::string& request, const Words& options = {"--launcher", "srun"}) {
    return call(Words{"salloc", "--nodes=2"} + split(request, ' ') +
                Words{program("ordinary"), "--gtest_filter=Pass.First", "-o", out} + options);
  }
  Words hosts() const { return entry("Pass.First").hosts; }

  /// Types this into the shell of `srun --pty`.
  int type_in_shell(const std::string& request, const std::string& line) {
    write("typed", line + "\n");
    return with_terminal("srun " + request + " --pty sh -c '[ -t 0 ] || exit 0; . ./typed'");
  }
  int with_terminal(const std::string& command) {
    return call({"script", "--quiet", "--return", "--command", command, "/dev/null"});
  }

  const std::string tests = program("ordinary") + " --gtest_filter=Pass.First -o out";
};

class AnyRequest : public Allocation, public WithParamInterface<const char*> {};

TEST_P(AnyRequest, GivesTheRanksAllItsGpus) {
  ASSERT_EQ(run_within(GetParam()), 0);
  EXPECT_THAT(hosts(), ElementsAre("node1", "node1", "node2", "node2"));
}

INSTANTIATE_TEST_SUITE_P(, AnyRequest,
                         Values("--gpus=4", "--ntasks-per-node=2 --gpus-per-task=1",
                                "--gpus=4 --ntasks-per-gpu=1", "--exclusive",
                                "--gpus-per-node=2 --gpu-bind=single:1"));

TEST_F(Allocation, MayHoldMoreGpusOnOneNodeThanOnAnother) {
  ASSERT_EQ(run_within("--gpus=3"), 0);
  EXPECT_THAT(hosts(), ElementsAre("node1", "node1", "node2"));
}

TEST_F(Allocation, GivesMpirunAllItsGpusToo) {
  for (const char* launcher : {"mpirun.openmpi", "mpirun.mpich"}) {
    ASSERT_EQ(run_within("--ntasks-per-node=2 --gpus-per-task=1", {"--launcher", launcher}), 0);
    EXPECT_THAT(hosts(), ElementsAre("node1", "node1", "node2", "node2")) << launcher;
  }
}

TEST_F(Allocation, KeepsItsOtherResources) {
  ASSERT_EQ(call({"salloc", "--gres=gpu:2,nic:1", program("muster"), "exec", "--launcher", "srun",
                  "-o", out, "--", "printenv", "OMPI_MCA_btl_openib_if_include"}),
            0);
  EXPECT_THAT(log(1), HasSubstr("mlx"));
}

TEST_F(Allocation, SeeingFewerGpusThanItHoldsIsAnErrorUnlessAskedFor) {
  env["MUSTER_STANDIN"] = "gpus=2@node1 gpus=1@node2";
  EXPECT_EQ(run_within("--gpus-per-node=2"), 3);
  EXPECT_THAT(said, HasSubstr("holds 2 GPUs on node2, but the probe found 1"));
  EXPECT_EQ(verdict(), "error");
  ASSERT_EQ(run_within("--gpus=4", {"--launcher", "srun", "--launcher-arg=--gpus-per-node=1"}), 0);
  EXPECT_THAT(hosts(), ElementsAre("node1", "node2"));
  env["SLURM_STEP_GRES"] = "none";
  EXPECT_EQ(run_within("--gpus-per-node=2"), 0);
}

TEST_F(Allocation, ThatSlurmDoesNotKnowIsAnError) {
  env["SLURM_JOB_ID"] = "987654";
  EXPECT_EQ(run("ordinary", "Pass.First", {"--launcher", "srun"}), 3);
  EXPECT_THAT(said, AllOf(HasSubstr("SLURM_JOB_ID"), HasSubstr("Invalid job id")));
}

TEST_F(Allocation, AShellOfSeveralTasksIsNoForeignLauncher) {
  ASSERT_EQ(type_in_shell("-N1 -n4 --gpus-per-node=2 --mpi=pmi2", tests), 0);
  EXPECT_EQ(entry("Pass.First").world_size, 2);
  ASSERT_EQ(type_in_shell("-N2 -n4 --gpus-per-task=1", tests + " --launcher srun"), 0);
  EXPECT_THAT(hosts(), ElementsAre("node1", "node1", "node2", "node2"));
}

TEST_F(Allocation, AShellThatIsBoundToOneOfItsGpusIsAnError) {
  EXPECT_EQ(type_in_shell("-N1 -n2 --gpus-per-task=1", tests), 3);
  EXPECT_THAT(said, HasSubstr("binds this shell to 1 of its 2 GPUs"));
  ASSERT_EQ(type_in_shell("-N1 -n2 --gpus-per-task=1 --gpu-bind=none", tests), 0);
  EXPECT_EQ(entry("Pass.First").world_size, 2);
}

TEST_F(Allocation, TasksAreRefusedWithATerminalToo) {
  EXPECT_EQ(with_terminal("srun -N1 -n2 --pty " + tests), 2);
  for (const std::string launcher : {"srun --overlap", "mpirun.mpich -launcher fork"}) {
    EXPECT_EQ(type_in_shell("-N1 -n2", launcher + " -n 2 sh -c '" + tests + "; exit $?'"), 2);
    EXPECT_THAT(said, HasSubstr("one of 2 tasks of another launcher"));
  }
  EXPECT_FALSE(exists(out));
}

}  // namespace
}  // namespace muster::testing_support
