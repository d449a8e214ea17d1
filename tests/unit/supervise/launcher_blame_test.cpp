#include "harness/supervise/launcher_blame.hpp"

#include <gmock/gmock.h>

#include <csignal>

namespace muster::launcher_blame_test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Way = event::Exited::Way;

using Ending = seen::Ended;
constexpr bool asked = true;

Ending ended(event::Exited exit, int second, bool asked_for_abort = false) {
  return {exit, asked_for_abort, "", Time(std::chrono::seconds(second))};
}

std::vector<int> blamed(std::vector<RankResult> results, const Endings& endings, bool is_command,
                        bool strict_launcher = false) {
  blame_first_cause(results, endings,
                    {.is_one_test = is_command, .launcher = LauncherFacts{{}, strict_launcher}});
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
  const auto with = [](bool by_request) {
    return blamed({crashed, held_up},
                  {ended({.signal = SIGKILL}, 1),
                   ended({.signal = SIGKILL, .way = Way::aborted}, 2, by_request)},
                  false);
  };
  EXPECT_THAT(with(asked), ElementsAre(1));
  // Here the kill came first, as from a lack of memory, and the abort followed.
  EXPECT_THAT(with(!asked), ElementsAre(0));
}

TEST(LaunchedBlame, AnAborterThatSlurmKillsWithItsPeerIsBlamedAlone) {
  const Ending peer = ended({.signal = SIGKILL}, 1);
  const Ending aborter = ended({.signal = SIGKILL}, 2, asked);
  EXPECT_THAT(blamed({crashed, crashed, crashed}, {peer, aborter, peer}, true), ElementsAre(1));
}

TEST(LaunchedBlame, AgentsThatSlurmKillsBeforeTheAborterExitsAreExcused) {
  const auto with = [](event::Exited exit, bool by_request) {
    const Ending vanished = ended({.signal = SIGKILL, .way = Way::vanished}, 1);
    return blamed({crashed, crashed, held_up}, {vanished, vanished, ended(exit, 2, by_request)},
                  false);
  };
  EXPECT_THAT(with({.code = 7}, asked), ElementsAre(2));
  EXPECT_THAT(with({.code = 7}, !asked), ElementsAre(0, 1));
  // The agent has kept this request from the launcher, so something else killed them.
  EXPECT_THAT(with({.code = 7, .way = Way::aborted}, asked), ElementsAre(0, 1));
}

TEST(LaunchedBlame, ErrorsInMpiFollowAnyOtherFaultOfACommand) {
  const event::Exited aborted{.code = 15, .way = Way::aborted};
  const auto error_at = [&](int at) { return ended(aborted, at); };
  const std::vector<RankResult> all(3, failed);
  EXPECT_THAT(blamed(all, {error_at(1), error_at(2), ended(aborted, 3, asked)}, true),
              ElementsAre(2));
  EXPECT_THAT(blamed(all, {error_at(2), error_at(1), error_at(3)}, true), ElementsAre(1));
  EXPECT_THAT(blamed(all, {ended({.code = 1}, 2), error_at(1), ended({.code = 1}, 3)}, true),
              ElementsAre(0, 2));
}

TEST(LaunchedBlame, ACommandThatLeavesJustBeforeTheLauncherEndsTheRestIsAtFault) {
  const auto dismissed_at = [](int at, bool strict_launcher) {
    return blamed({held_up, passed},
                  {ended({.signal = SIGKILL, .way = Way::by_launcher}, at), ended({}, 1)}, true,
                  strict_launcher);
  };
  EXPECT_THAT(dismissed_at(3, true), ElementsAre(1));
  EXPECT_THAT(dismissed_at(60, true), IsEmpty());
  EXPECT_THAT(dismissed_at(3, false), IsEmpty());
  EXPECT_THAT(blamed({passed, passed}, {ended({}, 1), ended({}, 2)}, true, true), IsEmpty());
}

/// It announced an abort at one time and ended at another, both in milliseconds.
Ending aborting(event::Exited exit, int began, int end) {
  using std::chrono::milliseconds;
  return {.exit = exit, .at = Time(milliseconds(end)), .aborting_for = milliseconds(end - began)};
}

TEST(LaunchedBlame, AbortsFollowARankThatEndedBeforeTheyTookEffect) {
  // The runner may hear of the peer's answer before it hears of the end itself.
  const Ending peer = aborting({.code = 14}, 900, 1900);
  EXPECT_THAT(blamed({failed, failed}, {peer, ended({.code = 3}, 1)}, true), ElementsAre(1));
  EXPECT_THAT(blamed({failed, passed}, {peer, ended({}, 1)}, true), ElementsAre(1));
  EXPECT_THAT(blamed({crashed, held_up}, {peer, ended({.code = 3}, 1)}, false), ElementsAre(1));
  EXPECT_THAT(blamed({failed, passed, failed}, {peer, ended({}, 0), ended({.code = 3}, 1)}, true),
              ElementsAre(2));
  // A test binary that has passed this step has ended in a later one.
  EXPECT_THAT(blamed({crashed, passed}, {peer, ended({}, 1)}, false), ElementsAre(0));
}

TEST(LaunchedBlame, AnAbortIsBlamedForTheKillsAndAbortsThatFollowIt) {
  const event::Exited killed{.signal = SIGKILL};
  const Ending first = aborting(killed, 1000, 2100);
  const std::vector<RankResult> all(3, crashed);
  EXPECT_THAT(blamed(all, {ended(killed, 2), aborting(killed, 2010, 2020), first}, true),
              ElementsAre(2));
  EXPECT_THAT(blamed(all, {ended(killed, 2), aborting(killed, 1100, 2020), first}, true),
              ElementsAre(1, 2));
  EXPECT_THAT(blamed(all, {ended(killed, 1), ended(killed, 2), first}, true), ElementsAre(0));
}

TEST(LaunchedBlame, AFatalSignalIsNoAbortAndAnotherRanksFailureDoesNotExcuseOne) {
  EXPECT_THAT(blamed({failed, crashed},
                     {ended({.code = 3}, 1), aborting({.signal = SIGSEGV}, 1000, 2000)}, true),
              ElementsAre(0, 1));
  EXPECT_THAT(blamed({failed, crashed}, {std::nullopt, aborting({.code = 7}, 1000, 2000)}, false),
              ElementsAre(0, 1));
}

TEST(LaunchedBlame, CommandsThatAllPassAreAtFaultIfTheLauncherThenFails) {
  EXPECT_THAT(blamed({passed, passed}, {ended({}, 1), Ending{.launcher_failed = true}}, true, true),
              ElementsAre(0, 1));
}

TEST(LaunchedBlame, AKillIsToldAsWhatItWas) {
  std::vector<RankResult> results(2, crashed);
  const Endings endings = {ended({.signal = SIGKILL}, 1), ended({.signal = SIGKILL}, 2, asked)};
  EXPECT_THAT(blame_first_cause(results, endings, {.launcher = LauncherFacts{}}),
              ElementsAre(testing::Pair(0, Way::by_launcher), testing::Pair(1, Way::aborted)));
}

TEST(LaunchedBlame, TheLaunchersWordsAreQuotedOnlyIfNoRankTellsTheCause) {
  Observations observations(2);
  observations.add(0, ended({.signal = SIGKILL, .way = Way::by_launcher}, 1), {});
  observations.add(0, seen::LauncherOutput{"srun said: time limit"}, {});
  for (const RankResult& peer : {held_up, crashed}) {
    std::vector<RankResult> results = {held_up, peer};
    add_launcher_facts(results, observations, {{"a", "b"}});
    EXPECT_EQ(results[1].host, "b");
    EXPECT_EQ(results[0].cause, peer.held_up ? "srun said: time limit" : "");
  }
}

}  // namespace
}  // namespace muster::launcher_blame_test
