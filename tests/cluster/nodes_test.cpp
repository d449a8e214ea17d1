// What crosses the network: the plan over unlike nodes, the secret, strangers, and lost nodes.

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/sockets.hpp"
#include "harness/sources/rank_listener.hpp"
#include "tests/cluster/in_cluster.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

Words of_process(int pid, const char* file) {
  return split(contents("/proc/" + std::to_string(pid) + "/" + file), '\0');
}

class Nodes : public InCluster {
 protected:
  /// Its ranks wait in their second test until there is a file named go.
  std::unique_ptr<Process> start_waiting(const Words& options) {
    auto runner = std::make_unique<Process>(
        run_command("faulty", "Before.*:Harmless.WaitsForAMark:Later.*", options, 4), dir, env);
    const auto all_wait = [&] {
      return log(0).find("WaitsForAMark") != std::string::npos &&
             log(3).find("WaitsForAMark") != std::string::npos;
    };
    EXPECT_TRUE(eventually(all_wait, patience)) << runner->output();
    return runner;
  }

  int finish(Process& runner) {
    const int code = runner.wait(patience).code;
    said = runner.output();
    return code;
  }

  std::vector<int> processes_of(int rank) const {
    std::vector<int> found = live_processes();
    std::erase_if(found, [&](int pid) {
      const Words variables = of_process(pid, "environ");
      return std::count(variables.begin(), variables.end(), "RANK=" + std::to_string(rank)) == 0;
    });
    return found;
  }
};

TEST_F(Nodes, ThePlanCoversNodesWithDifferentGpus) {
  env["MUSTER_STANDIN"] = "gpus=1@node1 gpus=3@node2 nvlink=1-2@node2";
  ASSERT_EQ(run("ordinary", "Shows.*:Hardware.Nvlink", mpich.options), 0);
  EXPECT_THAT(entry("Shows.Variables").hosts, ElementsAre("node1", "node2", "node2", "node2"));
  EXPECT_THAT(entry("Hardware.Nvlink").hosts, ElementsAre("node2", "node2"));
  EXPECT_THAT(log(1), ContainsRegex("CUDA_VISIBLE_DEVICES=GPU-00000001[-0-9a-f]+,GPU-00000002"));
  EXPECT_THAT(
      log(3),
      AllOf(HasSubstr("LOCAL_RANK=2\nLOCAL_WORLD_SIZE=3\nGROUP_RANK=1\nMASTER_ADDR=10.77.0.1\n"),
            HasSubstr("NCCL_SOCKET_IFNAME=(unset)"), HasSubstr("local_rank 2\n")));
  EXPECT_THAT(contents(out / "junit.xml"), HasSubstr("rank 0 on node1; ranks 1, 2, 3 on node2"));
  const std::vector<Entry> live = entries();
  ASSERT_EQ(muster("report", {out}), 0);
  EXPECT_EQ(entries(), live);

  env["MUSTER_STANDIN"] = "gpus=2 fail=cuInit:803@node2";
  EXPECT_EQ(run("ordinary", "Shows.*", mpich.options), 3);
  EXPECT_THAT(said, ContainsRegex("on node2: .*cuInit"));
}

TEST_F(Nodes, NvlinkSpansThemOnlyInOneFabric) {
  env["MUSTER_STANDIN"] = "gpus=2 nvlink=all fabric=5.1";
  ASSERT_EQ(run("ordinary", "Hardware.Nvlink", mpich.options), 0);
  EXPECT_THAT(entry("Hardware.Nvlink").hosts, ElementsAre("node1", "node1", "node2", "node2"));
  EXPECT_THAT(contents(out / "journal.jsonl"), HasSubstr("000000000005.1"));

  env["MUSTER_STANDIN"] = "gpus=2 nvlink=all fabric=5.1@node1 fabric=5.2@node2";
  ASSERT_EQ(run("ordinary", "Hardware.Nvlink", mpich.options), 0);
  EXPECT_THAT(entry("Hardware.Nvlink").hosts, ElementsAre("node1", "node1"));
}

TEST_F(Nodes, TimesAndCollectivesDoNotDependOnTheirClocks) {
  ASSERT_EQ(run("timed", "Gated.Nap:Measure.CallsEquallyOften*", mpich.options, 2), 0);
  EXPECT_THAT(entries(), Each(Field(&Entry::seconds, Lt(patience.count()))));
  EXPECT_EQ(run("ordinary", "World.*", mpich.options, 3), 0);
}

TEST_F(Nodes, OnOneMachineNothingListens) {
  ASSERT_EQ(muster("exec", {"--launcher", "mpirun.openmpi", "-o", out, "--", "ss", "-Hltunp"}), 0);
  EXPECT_THAT(log(0), AllOf(HasSubstr("slurmctld"), Not(HasSubstr("\"muster\""))));
}

TEST_F(Nodes, TheSecretStaysHiddenAndStrangersAreDropped) {
  const auto runner =
      start_waiting(open_mpi.options + Words{"--wrap", "sh -c 'env; exec \"$0\" \"$@\"'"});
  Words secret;
  int port = 0;
  for (const int pid : live_processes()) {
    const Words words = of_process(pid, "cmdline");
    if (words.size() < 6 || words[1] != "agent") continue;
    port = std::stoi(words[5]);
    for (const std::string& entry : of_process(pid, "environ")) {
      if (entry.starts_with("MUSTER_SECRET="))
        secret = split(entry.substr(entry.find('=') + 1), ':');
    }
  }
  ASSERT_THAT(secret, ElementsAre(SizeIs(32), SizeIs(32)));
  const auto holds_no_secret = Not(AnyOf(HasSubstr(secret[0]), HasSubstr(secret[1])));
  for (const auto& entry : std::filesystem::directory_iterator("/proc"))
    EXPECT_THAT(contents(entry.path() / "cmdline"), holds_no_secret);

  std::error_code failure;
  const auto connect = [&] { return connect_to_any({"10.77.0.10"}, port, patience, failure); };
  const auto is_dropped = [](const Descriptor& socket) {
    pollfd closed{socket.get(), POLLRDHUP, 0};
    return ::poll(&closed, 1, 1000 * patience.count()) == 1;
  };
  const protocol::Greeting wrong{.token = std::string(32, '0'), .group = 2};
  const protocol::Greeting twin{.token = secret[0], .group = 2, .rank = 1};
  for (const std::string& bytes :
       {protocol::encode(wrong), protocol::encode(twin), std::string(4, '\xff'),
        std::string("\3\0\0\0abc", 7), std::string("GET / HTTP/1.0\r\n\r\n")}) {
    const Descriptor socket = connect();
    ASSERT_TRUE(write_all(socket.get(), bytes));
    EXPECT_TRUE(is_dropped(socket)) << PrintToString(bytes);
  }
  std::vector<Descriptor> idle(RankListener::most_strangers + 1);
  for (Descriptor& socket : idle) socket = connect();
  EXPECT_TRUE(is_dropped(idle.front()));

  write("go", "");
  ASSERT_EQ(finish(*runner), 0);
  EXPECT_THAT(said, holds_no_secret);
  EXPECT_THAT(log(3), HasSubstr("\nRANK=3\n"));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(out)) {
    EXPECT_THAT(entry.is_regular_file() ? contents(entry) : "", holds_no_secret) << entry;
  }
}

TEST_F(Nodes, ASuspendedRunnerLosesNoNodeAndAKilledOneLeavesNoRank) {
  const auto runner = start_waiting(mpich.options + Words{"--node-timeout", "3"});
  ::kill(runner->pid(), SIGSTOP);
  ::sleep(5);
  ::kill(runner->pid(), SIGCONT);
  ::sleep(1);
  EXPECT_THAT(processes_of(3), Not(IsEmpty())) << runner->output();
  ::kill(runner->pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] { return live_processes().empty(); }, patience));
}

TEST_F(Nodes, RanksThatTheLauncherEndsDoNotPassAndNoneIsBlamed) {
  const auto runner = start_waiting(slurm.options + Words{"--gtest_fail_fast"});
  ASSERT_EQ(call({"scancel", "--name=muster"}), 0);
  EXPECT_EQ(finish(*runner), 1);
  EXPECT_EQ(entry("Harmless.WaitsForAMark").outcome, "crashed");
  EXPECT_THAT(entry("Harmless.WaitsForAMark").blamed, IsEmpty());
}

TEST_F(Nodes, RunnersTakeTurnsOnAnotherNodesGpus) {
  env["MUSTER_STANDIN"] = "gpus=2";
  const auto first = start_waiting(mpich.options);
  out = dir / "second";
  Process second(run_command("ordinary", "Pass.*", mpich.options, 2), dir, env);
  const auto waits = [&] {
    return second.output().find("finish with GPU 0 of node") != std::string::npos;
  };
  EXPECT_TRUE(eventually(waits, patience)) << second.output();
  ::kill(first->pid(), SIGTERM);
  EXPECT_EQ(finish(*first), 128 + SIGTERM);
  EXPECT_EQ(finish(second), 0);
}

class LostNode : public Nodes, public WithParamInterface<Launcher> {
  void TearDown() override {
    EXPECT_EQ(
        call({"sh", "-c",
              "ip link set node2 up && ip neigh flush all && on-node node2 ip neigh flush all"}),
        0);
    // Slurm may take minutes to clear away what it lost track of, and later jobs would wait.
    for (const int pid : live_processes()) ::kill(pid, SIGKILL);
    EXPECT_EQ(call({"scontrol", "update", "nodename=node1,node2", "state=down", "reason=lost"}), 0)
        << said;
    const auto are_idle = [&] {
      // This is refused for a node that has reported in and so come back by itself.
      call({"scontrol", "update", "nodename=node1,node2", "state=resume"});
      return call({"sinfo", "--noheader", "--format=%D %t"}) == 0 && said == "2 idle\n";
    };
    EXPECT_TRUE(eventually(are_idle, patience));
  }
};

TEST_P(LostNode, FailsTheTestInFlightAndEndsItsOwnRanks) {
  const auto runner = start_waiting(
      GetParam().options + Words{"--node-timeout", "3", "--grace", "0.5", "--timeout", "0"});
  ASSERT_THAT(processes_of(3), Not(IsEmpty()));
  ASSERT_EQ(call({"ip", "link", "set", "node2", "down"}), 0);
  EXPECT_EQ(finish(*runner), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Before.Passes", "passed"},
                                  {"Harmless.WaitsForAMark", "crashed"},
                                  {"Later.Passes", "not_run"}}));
  EXPECT_THAT(entry("Harmless.WaitsForAMark").blamed, ElementsAre(2, 3));
  EXPECT_THAT(entry("Harmless.WaitsForAMark").message,
              HasSubstr("node node2 has been silent for 3 s"));
  EXPECT_THAT(entry("Later.Passes").message, HasSubstr("node2"));
  EXPECT_TRUE(
      eventually([&] { return processes_of(2).empty() && processes_of(3).empty(); }, patience));
}

INSTANTIATE_TEST_SUITE_P(, LostNode, Values(open_mpi, slurm));

}  // namespace
}  // namespace muster::testing_support
