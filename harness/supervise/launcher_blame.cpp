#include "harness/supervise/launcher_blame.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include "core/model/merge.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using Way = event::Exited::Way;

bool ended_in(const std::optional<seen::Ended>& ending, Way way) {
  return ending && ending->exit.way == way;
}

void excuse(RankResult& result, const RankResult& culprit) {
  result.held_up = true;
  result.outcome = culprit.outcome;
}

/// srun answers MPI_Abort with SIGKILL for every process. It may reach a rank before its agent, and
/// other nodes before the rank that asked has exited.
std::map<int, Way> excuse_killed_peers(std::vector<RankResult>& results, const Endings& endings) {
  const auto aborter = std::find_if(endings.begin(), endings.end(), [](const auto& ending) {
    return (ended_in(ending, Way::own) || ended_in(ending, Way::aborted)) &&
           ending->asked_for_abort;
  });
  if (aborter == endings.end() || !is_bad(results[aborter - endings.begin()].outcome)) return {};
  RankResult& culprit = results[aborter - endings.begin()];
  std::map<int, Way> ways;
  for (int rank = 0; rank < std::ssize(results); ++rank) {
    RankResult& result = results[rank];
    const bool killed = ended_in(endings[rank], Way::own) && endings[rank]->exit.signal == SIGKILL;
    const bool vanished = ended_in(endings[rank], Way::vanished) && ended_in(*aborter, Way::own);
    if (!(killed || vanished) || result.held_up || result.outcome != Outcome::crashed) continue;
    excuse(result, culprit);
    culprit.held_up = false;
    if (killed) ways[rank] = &result == &culprit ? Way::aborted : Way::by_launcher;
  }
  return ways;
}

/// MPICH makes a rank that has lost a peer abort too, and a command's exit code is a failure.
void excuse_errors_that_followed(std::vector<RankResult>& results, const Endings& endings) {
  const auto met_error = [&](std::size_t rank) {
    return ended_in(endings[rank], Way::aborted) && !endings[rank]->asked_for_abort;
  };
  const auto order = [&](std::size_t rank) {
    return std::pair(met_error(rank), endings[rank] ? endings[rank]->at : Time());
  };
  std::optional<std::size_t> first;
  for (std::size_t rank = 0; rank < results.size(); ++rank) {
    if (is_at_fault(results[rank]) && (!first || order(rank) < order(*first))) first = rank;
  }
  for (std::size_t rank = 0; first && rank < results.size(); ++rank) {
    if (rank != *first && is_at_fault(results[rank]) && met_error(rank))
      excuse(results[rank], results[*first]);
  }
}

/// A command that exits with 0 has passed, unless that is why the launcher ends the others.
void blame_early_leaver(std::vector<RankResult>& results, const Endings& endings) {
  constexpr Seconds launchers_delay{10};
  if (std::any_of(results.begin(), results.end(), is_at_fault)) return;
  std::optional<std::size_t> leaver;
  std::optional<Time> first_kill;
  for (std::size_t rank = 0; rank < results.size(); ++rank) {
    const std::optional<seen::Ended>& ending = endings[rank];
    if (results[rank].held_up && ended_in(ending, Way::by_launcher)) {
      first_kill = std::min(first_kill.value_or(ending->at), ending->at);
    } else if (results[rank].outcome == Outcome::passed && ending &&
               (!leaver || ending->at < endings[*leaver]->at)) {
      leaver = rank;
    }
  }
  if (!leaver || !first_kill || *first_kill - endings[*leaver]->at > launchers_delay) return;
  results[*leaver].outcome = Outcome::crashed;
  results[*leaver].notes.push_back(
      {.text = "exited with code 0, and the launcher then ended its peers: it called MPI_Abort, or "
               "did not call MPI_Finalize"});
}

}  // namespace

std::map<int, Way> blame_first_cause(std::vector<RankResult>& results, const Endings& endings,
                                     const Assignment& assignment) {
  if (!assignment.launcher) return {};
  std::map<int, Way> ways = excuse_killed_peers(results, endings);
  if (!assignment.is_one_test) return ways;
  excuse_errors_that_followed(results, endings);
  if (assignment.launcher->ends_job_on_early_exit) blame_early_leaver(results, endings);
  return ways;
}

void add_launcher_facts(std::vector<RankResult>& results, const Observations& observations,
                        const LauncherFacts& launcher) {
  std::vector<std::string> causes;
  bool launcher_knows = false;
  bool rank_tells = false;
  for (std::size_t rank = 0; rank < results.size(); ++rank) {
    RankResult& result = results[rank];
    const std::optional<seen::Ended>& ending = observations.endings()[rank];
    result.host = launcher.hosts.at(rank);
    if (!is_bad(result.outcome)) continue;
    const bool unseen = ended_in(ending, Way::by_launcher) || ended_in(ending, Way::vanished);
    launcher_knows = launcher_knows || unseen;
    rank_tells = rank_tells || (!unseen && !result.held_up);
    const bool was_lost =
        ended_in(ending, Way::node_lost) || (ended_in(ending, Way::vanished) && !result.held_up);
    if (was_lost && !ending->loss.empty() &&
        std::count(causes.begin(), causes.end(), ending->loss) == 0)
      causes.push_back(ending->loss);
  }
  if (launcher_knows && !rank_tells && !observations.launcher_output().empty())
    causes.push_back(observations.launcher_output());
  for (RankResult& result : results) {
    if (is_bad(result.outcome) && !causes.empty())
      result.cause += (result.cause.empty() ? "" : "\n") + join(causes, "\n");
  }
}

}  // namespace muster
