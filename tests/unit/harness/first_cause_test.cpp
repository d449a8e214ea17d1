#include "harness/cluster/first_cause.hpp"

#include <gmock/gmock.h>

#include <csignal>

namespace muster::first_cause_test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Way = event::Exited::Way;

Ending ended(event::Exited exit, double at, const std::string& output = "") {
  return {exit, Seconds(at), output};
}

std::vector<int> blamed(std::vector<RankResult> results, const std::vector<Ending>& endings,
                        bool is_command, bool strict_launcher = false) {
  blame_first_cause(results, endings, is_command, strict_launcher);
  std::vector<int> ranks;
  for (int rank = 0; rank < std::ssize(results); ++rank) {
    if (is_bad(results[rank].outcome) && !results[rank].held_up) ranks.push_back(rank);
  }
  return ranks;
}

const RankResult passed{.outcome = Outcome::passed};
const RankResult failed{.outcome = Outcome::failed};
const RankResult crashed{.outcome = Outcome::crashed};
const RankResult held_up{.outcome = Outcome::crashed, .held_up = true};

TEST(LaunchedBlame, ARankThatSlurmKillsForAPeersAbortIsExcused) {
  const auto with = [](const std::string& output) {
    return blamed(
        {crashed, held_up},
        {ended({.signal = SIGKILL}, 1), ended({.signal = SIGKILL, .way = Way::aborted}, 2, output)},
        false);
  };
  EXPECT_THAT(with("MPI_ABORT was invoked on rank 1"), ElementsAre(1));
  // Here the kill came first, as from a lack of memory, and the abort followed.
  EXPECT_THAT(with("MPI_ERRORS_ARE_FATAL"), ElementsAre(0));
}

TEST(LaunchedBlame, AnAborterThatSlurmKillsWithItsPeerIsBlamedAlone) {
  const Ending peer = ended({.signal = SIGKILL}, 1);
  const Ending aborter = ended({.signal = SIGKILL}, 2, "MPI_ABORT was invoked");
  EXPECT_THAT(blamed({crashed, crashed, crashed}, {peer, aborter, peer}, true), ElementsAre(1));
}

TEST(LaunchedBlame, AgentsThatSlurmKillsBeforeTheAborterExitsAreExcused) {
  const auto with = [](event::Exited exit, const std::string& output) {
    const Ending vanished = ended({.signal = SIGKILL, .way = Way::vanished}, 1);
    return blamed({crashed, crashed, held_up}, {vanished, vanished, ended(exit, 2, output)}, false);
  };
  EXPECT_THAT(with({.code = 7}, "MPI_ABORT was invoked on rank 2"), ElementsAre(2));
  EXPECT_THAT(with({.code = 7}, "MPI_ERRORS_ARE_FATAL"), ElementsAre(0, 1));
  // The agent has kept this request from the launcher, so something else killed them.
  EXPECT_THAT(with({.code = 7, .way = Way::aborted}, "called MPI_Abort"), ElementsAre(0, 1));
}

TEST(LaunchedBlame, ErrorsInMpiFollowAnyOtherFaultOfACommand) {
  const event::Exited aborted{.code = 15, .way = Way::aborted};
  const auto error_at = [&](double at) { return ended(aborted, at, "Fatal error in Allreduce"); };
  const std::vector<RankResult> all(3, failed);
  EXPECT_THAT(blamed(all, {error_at(1), error_at(2), ended(aborted, 3, "called MPI_Abort")}, true),
              ElementsAre(2));
  EXPECT_THAT(blamed(all, {error_at(2), error_at(1), error_at(3)}, true), ElementsAre(1));
  EXPECT_THAT(blamed(all, {ended({.code = 1}, 2), error_at(1), ended({.code = 1}, 3)}, true),
              ElementsAre(0, 2));
}

TEST(LaunchedBlame, ACommandThatLeavesJustBeforeTheLauncherEndsTheRestIsAtFault) {
  const auto dismissed_at = [](double at, bool strict_launcher) {
    return blamed({held_up, passed},
                  {ended({.signal = SIGKILL, .way = Way::by_launcher}, at), ended({}, 1)}, true,
                  strict_launcher);
  };
  EXPECT_THAT(dismissed_at(3, true), ElementsAre(1));
  EXPECT_THAT(dismissed_at(60, true), IsEmpty());
  EXPECT_THAT(dismissed_at(3, false), IsEmpty());
  EXPECT_THAT(blamed({passed, passed}, {ended({}, 1), ended({}, 2)}, true, true), IsEmpty());
}

}  // namespace
}  // namespace muster::first_cause_test
