#include "harness/cluster/cluster.hpp"

#include <gmock/gmock.h>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using namespace testing;

std::string line_of(const LauncherCall& call, const Tasks& tasks) {
  return join(command_for(call, tasks).first, " ");
}

const Tasks three = {.hosts = {{"a", 2}, {"b", 1}}, .host_file = "/hosts"};

TEST(LauncherCommand, ThePlansHostsReplaceTheUsers) {
  const LauncherCall call{
      LauncherKind::open_mpi, "mpirun", {"--hostfile", "all", "--bind-to", "core"}};
  EXPECT_EQ(
      line_of(call, {.nodes = 2}),
      "mpirun --map-by ppr:1:node --oversubscribe --wdir / --hostfile all --bind-to core -n 2");
  EXPECT_EQ(line_of(call, three),
            "mpirun --host a:2,b:1 --oversubscribe --wdir / --bind-to core -n 3");
  EXPECT_EQ(line_of({LauncherKind::hydra, "mpiexec", {"-f", "all", "-l"}}, three),
            "mpiexec -hosts a:2,b:1 -wdir / -l -n 3");
  EXPECT_THAT(line_of({LauncherKind::slurm, "srun", {"-wa,b,c", "--mpi=pmix"}}, three),
              EndsWith("--nodelist=/hosts --mpi=pmix -n 3"));
  EXPECT_EQ(host_lines(three.hosts), "a\na\nb\n");
}

TEST(LauncherCommand, VariablesTravelByNameUnlessTheyAreTheHostsOwn) {
  LauncherCall call{LauncherKind::open_mpi,
                    "mpirun",
                    {},
                    {{"SECRET", "word"}, {"HOSTNAME", "a"}, {"CUDA_VISIBLE_DEVICES", "1"}}};
  EXPECT_THAT(line_of(call, three), EndsWith("/ -x CUDA_VISIBLE_DEVICES -x SECRET -n 3"));
  call.environment["SLURM_JOB_ID"] = "7";
  EXPECT_THAT(line_of(call, three), EndsWith("/ -x SECRET -n 3"));
}

TEST(LauncherCommand, CountsAreLeftToThePlan) {
  EXPECT_THROW(check_arguments({LauncherKind::slurm, "srun", {"-N2"}}), UsageError);
  EXPECT_THROW(check_arguments({LauncherKind::hydra, "mpirun", {"-np", "2"}}), UsageError);
  EXPECT_NO_THROW(check_arguments({LauncherKind::slurm, "srun", {"-c4", "--network=x"}}));
}

TEST(SlurmJob, IsReadFromItsOwnRecordInOldAndNewSpellings) {
  const SlurmJob job = read_job(
      "7",
      "JobId=8 ArrayJobId=7\n"
      "     Nodes=other CPU_IDs=0 Mem=1 GRES=gpu:8(IDX:0-7)\n\n"
      "JobId=7 ArrayJobId=7\n"
      "   NumNodes=4 NumCPUs=4\n"
      "     Nodes=a[1,3] CPU_IDs=0 Mem=1 GRES=gpu:x:2(IDX:0,2),nic:1(IDX:0),gpu:y:1(IDX:4)\n"
      "     Nodes=b CPU_IDs=0 Mem=1 GRES=gpumem:4(IDX:0)\n"
      "     Nodes=c CPU_IDs=0 Mem=1 GRES=\n"
      "   TresPerNode=gres:gpu:2,gres:nic:1,gres/gpu:x:1,gres/fpga\n");
  EXPECT_THAT(job.gpus, ElementsAre(Pair("a[1,3]", 3), Pair("b", 0), Pair("c", 0)));
  EXPECT_THAT(job.other_resources, ElementsAre("nic:1", "fpga"));
}

TEST(SlurmJob, AsksForGpusOnlyIfEveryNodeHasSome) {
  const auto request = [](int first, int second) {
    Environment environment = {{"SLURM_JOB_ID", "7"}, {"SLURM_TRES_PER_TASK", "gres/gpu=1"}};
    drop_inherited_request(environment);
    request_all_gpus({"7", {{"a", first}, {"b", second}}}, environment);
    environment.erase("SLURM_JOB_ID");
    return environment;
  };
  EXPECT_THAT(request(4, 4), ElementsAre(Pair("SLURM_GPUS_PER_NODE", "4")));
  EXPECT_THAT(request(4, 0), IsEmpty());
}

TEST(SlurmJob, OutsideOneTheVariablesAreTheUsersRequest) {
  Environment environment = {{"SLURM_GPUS", "4"}};
  drop_inherited_request(environment);
  EXPECT_THAT(environment, SizeIs(1));
}

TEST(SlurmJob, KnowsAHostWithItsDomain) {
  const SlurmJob job{"7", {{"a", 2}}};
  EXPECT_THROW(require_all_gpus(job, "a.site", 1), MachineError);
  EXPECT_NO_THROW(require_all_gpus(job, "a.site", 2));
}

TEST(Hosts, AreReadFromListsAndFiles) {
  EXPECT_THAT(hosts_in("a:2,b,a"), ElementsAre("a", "b"));
  EXPECT_THAT(hosts_in("# all\n a slots=4 # first\n\nb:8\r\n"), ElementsAre("a", "b"));
}

TEST(Hosts, KeepTheNamesThatTheLauncherWasGiven) {
  const std::vector<SeenNode> nodes = {
      {"head", ""}, {"x", "10.0.0.1"}, {"y.site", "10.0.0.2"}, {"z", "10.0.0.3"}};
  EXPECT_THAT(launchers_names(nodes, {"me@y", "alias", "10.0.0.3", "10.0.0.9"}, {"10.0.0.9"}),
              ElementsAre("10.0.0.9", "alias", "me@y", "10.0.0.3"));
  EXPECT_THAT(launchers_names(nodes, {}, {}), ElementsAre("head", "x", "y.site", "z"));
}

TEST(WorldSetup, SharedGpusOnUnlikeNodesLookLikeMoreNodes) {
  WorldSetup world{
      .world_size = 5,
      .gpus = {{.index = 4, .node = 0}, {.index = 0, .node = 1}, {.index = 1, .node = 1}}};
  world.spread_over({1, 0, 1, 0, 1});
  std::vector<std::string> places;
  for (int rank = 0; rank < 5; ++rank) {
    Environment own = rank_environment({}, world, rank, {});
    places.push_back(
        join({own["GROUP_RANK"], own["LOCAL_RANK"], own["LOCAL_WORLD_SIZE"],
              own["CUDA_VISIBLE_DEVICES"], own["NCCL_HOSTID"] + own["NCCL_SOCKET_IFNAME"]},
             " "));
  }
  EXPECT_THAT(places, ElementsAre("0 0 2 0,1 muster-node-0", "2 0 1 4 muster-node-2",
                                  "0 1 2 0,1 muster-node-0", "3 0 1 4 muster-node-3",
                                  "1 0 1 0,1 muster-node-1"));
}

TEST(ReturnedFiles, CannotLeaveTheOutputFolder) {
  for (const char* name : {"../a", "a/../../b", "/a", ""})
    EXPECT_THROW(FileReceiver().take(TempDir() + "out", {name, "", true}), protocol::ProtocolError)
        << name;
}

}  // namespace
}  // namespace muster
