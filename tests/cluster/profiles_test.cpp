// muster profile under each launcher, on two nodes that do not share the output folder.

#include "tests/cluster/in_cluster.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class ProfiledNodes : public InCluster, public WithParamInterface<Launcher> {
 protected:
  /// With the stand-in for the tool, on one rank of each node.
  int profile(const std::string& tool, const std::string& filter) {
    out = "/dev/shm" / dir.filename();
    env["TOOL"] = tool;
    env["FIRST"] = program("standin_subject");
    env["SAMPLE"] = PROJECT_FOLDER "/tests/profile/samples/ncu.csv";
    const std::string stand_in = PROJECT_FOLDER "/tests/profile/stand_ins/tool.sh";
    return muster("profile", GetParam().options + Words{"--tool", tool, "--tool-path", stand_in,
                                                        "-o", out, program("standin_subject"),
                                                        "--gtest_filter=" + filter});
  }
};

TEST_P(ProfiledNodes, TheSummaryHasEachNodesCapture) {
  ASSERT_EQ(profile("ncu", "Subject.Gathers"), 0);
  EXPECT_THAT(entry("Subject.Gathers").hosts, ElementsAre("node1", "node2"));
  EXPECT_THAT(contents(out / "summary.md"), HasSubstr("| launches | 2 | 2 |"));
}

TEST_P(ProfiledNodes, AFindingFailsItsTestOnItsRank) {
  ASSERT_EQ(profile("sanitizer", "Subject.Races:Subject.ComesAfter"), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Subject.Races", "failed"}, {"Subject.ComesAfter", "passed"}}));
  EXPECT_THAT(entry("Subject.Races").blamed, ElementsAre(1));
  EXPECT_THAT(contents(out / "captures/rank-1.log"), HasSubstr("Race reported"));
  EXPECT_THAT(contents(out / "captures/rank-1.2.log"), Not(HasSubstr("Race reported")));
}

INSTANTIATE_TEST_SUITE_P(, ProfiledNodes, Values(open_mpi, mpich, slurm));

}  // namespace
}  // namespace muster::testing_support
