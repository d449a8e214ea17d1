// The preloaded library's view of MPI, with both MPIs, in linked and plain binaries and commands.

#include "tests/cluster/in_cluster.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class MpiRecorder : public InCluster, public WithParamInterface<Launcher> {};

INSTANTIATE_TEST_SUITE_P(, MpiRecorder,
                         Values(Launcher{"OpenMpiPlain", open_mpi.options, "open_mpi_plain"},
                                Launcher{
                                    "MpichLinked", {"--launcher", "mpirun.mpich"}, "mpich_linked"}),
                         PrintToStringParamName());

TEST_P(MpiRecorder, LetsLawfulProgramsPass) {
  EXPECT_EQ(run(GetParam().binary, "Lawful.*", GetParam().options + Words{"--timeout", "30"}), 0);
}

TEST_P(MpiRecorder, NamesAMissingOrDifferentCollective) {
  ASSERT_EQ(run(GetParam().binary, "Recorded.*", GetParam().options), 1);
  EXPECT_THAT(outcomes(), AllOf(SizeIs(3), Each(Pair(_, "diverged"))));
  EXPECT_THAT(entry("Recorded.Omits").blamed, ElementsAre(1));
  EXPECT_THAT(entry("Recorded.Omits").message,
              HasSubstr("MPI_Allreduce of 4 bytes; rank 1 finished without it"));
  EXPECT_THAT(entry("Recorded.Differs").blamed, ElementsAre(1));
  EXPECT_THAT(entry("Recorded.Differs").message, HasSubstr("with MPI_MAX"));
  EXPECT_THAT(entry("Recorded.OmitsInASplit").message,
              HasSubstr("on the communicator of ranks 1, 3: rank 3 waits in call 1, MPI_Barrier"));
}

TEST_P(MpiRecorder, BlamesNoRankThatWaits) {
  ASSERT_EQ(run(GetParam().binary, "Waits.*", GetParam().options + Words{"--timeout", "8"}), 1);
  EXPECT_THAT(entry("Waits.ForAHang").blamed, ElementsAre(1));
  EXPECT_THAT(entry("Waits.ForAHang").message,
              AllOf(HasSubstr("wait_for_ever"), HasSubstr("a loop of MPI_Iprobe")));
  EXPECT_THAT(entry("Waits.ForASend").blamed, ElementsAre(1));
  EXPECT_THAT(entry("Waits.ForASend").message, HasSubstr("rank 0 waits in MPI_Recv for rank 1"));
}

using MpiCommands = InCluster;

TEST_F(MpiCommands, NeedNoTimeOutToEndAWaitForARankThatHasLeft) {
  for (const std::string test : {"Recorded.Omits", "Waits.ForASend"}) {
    ASSERT_EQ(muster("exec",
                     open_mpi.options + Words{"-n", "4", "-o", out, "--", program("open_mpi_plain"),
                                              "--gtest_filter=" + test}),
              1);
    EXPECT_EQ(entries().at(0).outcome, "diverged") << test;
    EXPECT_THAT(entries().at(0).blamed, ElementsAre(1)) << test;
  }
}

TEST_F(MpiCommands, NeverPassAsWorldsOfOne) {
  const std::string by_dlsym =
      "python3 -c \"import ctypes; m = ctypes.CDLL('libmpich.so'); m.MPI_Init(0, 0); "
      "m.MPI_Finalize()\"";
  for (const std::string& command : {program("mpich_plain") + " --gtest_filter=None", by_dlsym}) {
    EXPECT_EQ(muster("exec", {"-n", "2", "-o", out, "--", "sh", "-c", command + "; true"}), 1);
    EXPECT_THAT(said, AllOf(HasSubstr("world of one"), HasSubstr("--launcher")));
  }
}

}  // namespace
}  // namespace muster::testing_support
