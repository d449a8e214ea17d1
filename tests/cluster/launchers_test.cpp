// MPI programs under each launcher, on two nodes.

#include "tests/cluster/in_cluster.hpp"
#include "tests/support/stacks.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Launched : public InCluster, public WithParamInterface<Launcher> {};

TEST_P(Launched, MpiSeesTheWorldAndEachDeathIsBlamedOnItsRank) {
  env["UCX_ERROR_SIGNALS"] = "";  // or MPICH's transport would print the stack itself
  ASSERT_EQ(run(GetParam().binary, "Before.*:Fault.*:Later.*-*.Exits*",
                GetParam().options + Words{"--grace", "0.5"}, 3),
            1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Before.SeesTheWholeWorld", "passed"},
                                  {"Fault.Segfaults", "crashed"},
                                  {"Fault.IsKilled", "crashed"},
                                  {"Fault.AbortsTheJob", "crashed"},
                                  {"Later.Passes", "passed"}}));
  for (const Entry& one : entries()) {
    EXPECT_THAT(one.hosts, ElementsAre("node1", "node1", "node2"));
    EXPECT_EQ(one.blamed, one.outcome == "passed" ? std::vector<int>() : std::vector{2})
        << one.message;
  }
  EXPECT_THAT(entry("Fault.Segfaults").message,
              ContainsRegex("rank 2 killed by SIGSEGV, in:.*" TEST_FRAME_IN(
                  "mpi_suite.cpp") ".*the last words.*rank 2 on node2"));
  EXPECT_THAT(entry("Fault.IsKilled").message, HasSubstr("rank 2 killed by SIGKILL"));
  EXPECT_THAT(log(2), AllOf(HasSubstr("this one on node2"), HasSubstr("the last words")));
}

INSTANTIATE_TEST_SUITE_P(, Launched, Values(open_mpi, mpich, slurm));

class Launchers : public InCluster {};

TEST_F(Launchers, APlainBinaryThatLeavesEarlyHasCrashed) {
  ASSERT_EQ(run("open_mpi_plain", "Before.*:*ExitsZero:Later.*",
                open_mpi.options + Words{"--grace", "0.5"}, 3),
            1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Before.SeesTheWholeWorld", "passed"},
                                  {"Fault.ExitsZero", "crashed"},
                                  {"Later.Passes", "passed"}}));
  EXPECT_THAT(entry("Fault.ExitsZero").blamed, ElementsAre(2));
}

TEST_F(Launchers, ACommandThatLeavesItsPeersInMpiDoesNotHang) {
  const Words exec =
      open_mpi.options + Words{"-n", "3", "-o", out, "--", program("open_mpi_plain")};
  EXPECT_EQ(muster("exec", exec + Words{"--gtest_filter=*ExitsZero"}), 1);
  EXPECT_THAT(entries(),
              ElementsAre(Field(&Entry::message, HasSubstr("ranks 0, 1 ended by the launcher"))));
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::blamed, ElementsAre(2))));
  EXPECT_THAT(contents(out / "launcher.log"), HasSubstr("process rank 2"));
  EXPECT_EQ(muster("exec", exec + Words{"--gtest_filter=*AbortsTheJob"}), 1);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::blamed, ElementsAre(2))));
}

TEST_F(Launchers, UnderMpichOnlyTheCommandThatLeftIsBlamed) {
  const Words exec =
      mpich.options + Words{"-n", "3", "--grace", "1", "-o", out, "--", program("mpich_plain")};
  EXPECT_EQ(muster("exec", exec + Words{"--gtest_filter=Before.*"}), 0);
  EXPECT_EQ(muster("exec", exec + Words{"--gtest_filter=*ExitsZero"}), 1);
  EXPECT_THAT(entries(), ElementsAre(AllOf(Field(&Entry::blamed, ElementsAre(2)),
                                           Field(&Entry::message, HasSubstr("MPI_Finalize")))));
  EXPECT_EQ(muster("exec", exec + Words{"--gtest_filter=*AbortsTheJob"}), 1);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::blamed, ElementsAre(2))));
}

TEST_F(Launchers, TheLastCommandToMeetAnErrorInMpiIsExcusedToo) {
  // Real ranks meet that error only by chance, so these say to the launcher what MPICH would.
  const std::string script = R"(
    if ((RANK == 2)); then echo application called MPI_Abort; else sleep 0.$((RANK + 2)); fi
    echo cmd=abort exitcode=15 >&$PMI_FD
    sleep 60)";
  EXPECT_EQ(muster("exec", mpich.options + Words{"-n", "3", "--grace", "30", "-o", out, "--",
                                                 "bash", "-c", script}),
            1);
  EXPECT_THAT(entries(), ElementsAre(Field(&Entry::blamed, ElementsAre(2))));
}

TEST_F(Launchers, AVerboseLauncherDoesNotGiveTheSecretAway) {
  ASSERT_EQ(
      muster("exec", mpich.options + Words{"--launcher-arg=-verbose", "-o", out, "--", "true"}), 0);
  EXPECT_THAT(contents(out / "launcher.log"),
              AllOf(HasSubstr("MUSTER_SECRET=***:***"), Not(ContainsRegex("MUSTER_SECRET=[^*]"))));
}

TEST_F(Launchers, FilesOfOneNameAreAllKeptWithoutASharedFolder) {
  out = "/dev/shm" / dir.filename();
  ASSERT_EQ(muster("exec",
                   mpich.options + Words{"-o", out, "--", "sh", "-c", "echo $RANK >>{output}/all"}),
            0);
  const char* other = exists(out / "all.rank-0") ? "all.rank-0" : "all.rank-1";
  EXPECT_THAT((Words{contents(out / "all"), contents(out / other)}),
              UnorderedElementsAre("0\n", "1\n"));
}

TEST_F(Launchers, ResultsAndAWrappersFilesNeedNoSharedFolder) {
  out = "/dev/shm" / dir.filename();
  write("tool", "head -c 3000000 /dev/zero >$1/capture-$RANK; shift; exec \"$@\"");
  ASSERT_EQ(
      muster("exec", slurm.options + Words{"-o", out, "--wrap", "sh tool {output}", "--",
                                           program("open_mpi_plain"), "--gtest_filter=Before.*",
                                           "--gtest_output=xml:{junit}"}),
      0);
  EXPECT_THAT(entry("Before.SeesTheWholeWorld").hosts, ElementsAre("node1", "node2"));
  EXPECT_EQ(file_size(out / "capture-1"), 3000000U);
  EXPECT_THAT(log(1), HasSubstr("[       OK ]"));
  ASSERT_EQ(call({"on-node", "node2", "ls /dev/shm $TMPDIR"}), 0);
  EXPECT_THAT(said, Not(HasSubstr("muster")));
}

TEST_F(Launchers, WorldsOfOneAreRefused) {
  EXPECT_EQ(run("open_mpi_linked", "Later.*"), 2);
  EXPECT_THAT(said, HasSubstr("--launcher"));
  EXPECT_EQ(run("mpich_linked", "Later.*", {"--launcher", "mpirun.openmpi"}), 2);
  EXPECT_THAT(said, HasSubstr("world of one"));
  EXPECT_EQ(run("mpich_linked", "Later.*", {"--launcher", "srun"}), 2);
  EXPECT_THAT(said, HasSubstr("--mpi="));
  const Words wrapped = {"-n", "2", "-o", out, "--", "env", "A=1", program("mpich_plain")};
  EXPECT_EQ(muster("exec", wrapped), 2);
  EXPECT_THAT(said, HasSubstr("mpich_plain calls MPI_Init"));
  EXPECT_EQ(muster("exec", open_mpi.options + wrapped), 2);
  EXPECT_THAT(said, HasSubstr("world of one"));
  EXPECT_FALSE(exists(out));
  EXPECT_EQ(run("mpich_linked", "Before.*", {"--launcher", "srun", "--launcher-arg=--mpi=pmi2"}),
            0);
}

TEST_F(Launchers, OneOfSeveralTasksRefuses) {
  for (const char* launcher : {"mpirun.openmpi", "mpirun.mpich", "srun"}) {
    EXPECT_EQ(call({launcher, "-n", "2", program("ordinary")}), 2) << launcher;
    EXPECT_THAT(said, HasSubstr("one of 2 tasks of another launcher"));
  }
}

TEST_F(Launchers, OneThatCannotStartIsAnErrorInItsOwnWords) {
  EXPECT_EQ(run("ordinary", "Pass.*", {"--launcher", "srun", "--launcher-arg=--partition=none"}),
            3);
  EXPECT_THAT(said, HasSubstr("invalid partition"));
  EXPECT_EQ(verdict(), "error");
  EXPECT_EQ(run("ordinary", "Pass.*", {"--launcher", "mpirun.openmpi", "--launcher-arg=--bogus"}),
            3);
  EXPECT_THAT(said, HasSubstr("unknown option"));
  EXPECT_EQ(run("ordinary", "Pass.*", {"--launcher", "mpirun.mpich", "--nodes", "2"}), 3);
  EXPECT_THAT(said, HasSubstr("asked for 2 nodes, and has 1"));
  EXPECT_EQ(run("ordinary", "Pass.*", {"--launcher", "mpirun.none"}), 3);
  EXPECT_EQ(run("ordinary", "Pass.*", {"--nodes", "2"}), 2);
}

TEST_F(Launchers, TheBatchTemplateUsesItsAllocation) {
  env["MUSTER_STANDIN"] = "gpus=2";
  env["PATH"] = program("") + ":" + std::getenv("PATH");
  for (const char* name : {"ordinary", "open_mpi_linked"})
    std::filesystem::create_symlink(program(name), dir / name);
  const std::string job = PROJECT_FOLDER "/ci/slurm-job.sh";
  // sbatch --wait looks only every few seconds.
  ASSERT_EQ(call({"sbatch", "--gpus-per-node=2", "--output=job.log", job, "open_mpi_linked",
                  "--gtest_filter=Before.*", "-o", out}),
            0);
  ASSERT_TRUE(eventually([&] { return exists(out / "result.json"); }, patience))
      << contents(dir / "job.log");
  EXPECT_EQ(verdict(), "passed") << contents(dir / "job.log");
  EXPECT_THAT(entry("Before.SeesTheWholeWorld").hosts,
              ElementsAre("node1", "node1", "node2", "node2"));

  out = dir / "forked";
  ASSERT_EQ(call({"sbatch", "--ntasks=4", "--nodes=2", "--wrap",
                  "./ordinary --gtest_filter=Pass.* -o forked"}),
            0);
  ASSERT_TRUE(eventually([&] { return exists(out / "result.json"); }, patience));
  EXPECT_EQ(verdict(), "passed");
}

}  // namespace
}  // namespace muster::testing_support
