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

void blame_leaver(RankResult& result) {
  result.outcome = Outcome::crashed;
  result.notes.push_back(
      {.text = "exited with code 0, and the launcher then ended its peers: it called MPI_Abort, or "
               "did not call MPI_Finalize"});
}

/// When the rank announced the abort that it died in. Open MPI announces a fatal signal alike.
std::optional<Time> abort_began(const RankResult& result,
                                const std::optional<seen::Ended>& ending) {
  if (!is_bad(result.outcome) || !ending || !ending->aborting_for ||
      ended_in(ending, Way::node_lost) ||
      (ending->exit.code == 0 && ending->exit.signal != SIGKILL))
    return std::nullopt;
  return ending->at - *ending->aborting_for;
}

/// The rank whose end made its peers abort. It may be a command that passed: MPI_Finalize waits for
/// all ranks, so a rank cannot be past it while a peer is still in MPI.
std::optional<int> ended_before(Time limit, const std::vector<RankResult>& results,
                                const Endings& endings, bool is_command) {
  const auto order = [&](int rank) {
    return std::pair(!is_bad(results[rank].outcome), endings[rank]->at);
  };
  std::optional<int> first;
  for (int rank = 0; rank < std::ssize(results); ++rank) {
    const std::optional<seen::Ended>& ending = endings[rank];
    if (!ending || ending->at >= limit || ended_in(ending, Way::by_launcher) ||
        abort_began(results[rank], ending) || !(is_command || is_bad(results[rank].outcome)))
      continue;
    if (!first || order(rank) < order(*first)) first = rank;
  }
  return first;
}

/// Open MPI 5 makes a rank abort when a peer's socket closes, and srun answers an abort with
/// SIGKILL for all. So the cause is a rank that ended before the first abort took effect, or else
/// that abort.
void trace_aborts(std::vector<RankResult>& results, const Endings& endings, bool is_command,
                  std::map<int, Way>& ways) {
  std::optional<std::pair<Time, int>> first;
  for (int rank = 0; rank < std::ssize(results); ++rank) {
    const auto began = abort_began(results[rank], endings[rank]);
    if (began && (!first || *began < first->first)) first = {*began, rank};
  }
  if (!first) return;
  // The runner hears of the announcement a little late.
  const Time took_effect = first->first + Time::duration(abort_delay) * 3 / 4;
  const std::optional<int> earlier = ended_before(took_effect, results, endings, is_command);
  RankResult& culprit = results[earlier.value_or(first->second)];
  if (!is_bad(culprit.outcome)) blame_leaver(culprit);
  culprit.held_up = false;
  for (int rank = 0; rank < std::ssize(results); ++rank) {
    const std::optional<seen::Ended>& ending = endings[rank];
    RankResult& result = results[rank];
    if (!ending || !is_bad(result.outcome)) continue;
    const bool killed = ending->exit.signal == SIGKILL;
    if (const auto began = abort_began(result, ending)) {
      if (killed) ways[rank] = Way::aborted;
      if (earlier || *began >= took_effect) excuse(result, culprit);
    } else if (ending->at >= took_effect && result.outcome == Outcome::crashed &&
               (ended_in(ending, Way::vanished) ||
                (killed && is_command && ended_in(ending, Way::own)))) {
      ways[rank] = Way::by_launcher;
      excuse(result, culprit);
    }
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
  blame_leaver(results[*leaver]);
}

/// Ranks that all leave early leave no peer to be ended. Only the launcher's own exit shows it.
void blame_all_leavers(std::vector<RankResult>& results, const Endings& endings) {
  const auto tells = [](const auto& ending) { return ending && ending->launcher_failed; };
  if (std::none_of(endings.begin(), endings.end(), tells)) return;
  for (RankResult& result : results) {
    result.outcome = Outcome::crashed;
    result.notes.push_back({.text = "exited with code 0, but the launcher then failed, as it does "
                                    "if MPI_Finalize was not called"});
  }
}

}  // namespace

std::map<int, Way> blame_first_cause(std::vector<RankResult>& results, const Endings& endings,
                                     const Assignment& assignment) {
  if (!assignment.launcher) return {};
  std::map<int, Way> ways = excuse_killed_peers(results, endings);
  if (assignment.is_one_test) excuse_errors_that_followed(results, endings);
  trace_aborts(results, endings, assignment.is_one_test, ways);
  if (!assignment.is_one_test) return ways;
  if (assignment.launcher->ends_job_on_early_exit) blame_early_leaver(results, endings);
  blame_all_leavers(results, endings);
  return ways;
}

void add_launcher_facts(std::vector<RankResult>& results, const Observations& observations,
                        const LauncherFacts& launcher) {
  std::vector<std::string> causes;
  bool launcher_knows = false;
  bool rank_tells = false;
  bool launcher_failed = false;
  for (std::size_t rank = 0; rank < results.size(); ++rank) {
    RankResult& result = results[rank];
    const std::optional<seen::Ended>& ending = observations.endings()[rank];
    result.host = launcher.hosts.at(rank);
    if (!is_bad(result.outcome)) continue;
    const bool unseen = ended_in(ending, Way::by_launcher) || ended_in(ending, Way::vanished);
    launcher_failed = launcher_failed || (ending && ending->launcher_failed);
    launcher_knows = launcher_knows || unseen;
    rank_tells = rank_tells || (!unseen && !result.held_up);
    const bool was_lost =
        ended_in(ending, Way::node_lost) || (ended_in(ending, Way::vanished) && !result.held_up);
    if (was_lost && !ending->loss.empty() &&
        std::count(causes.begin(), causes.end(), ending->loss) == 0)
      causes.push_back(ending->loss);
  }
  if ((launcher_failed || (launcher_knows && !rank_tells)) &&
      !observations.launcher_output().empty())
    causes.push_back(observations.launcher_output());
  for (RankResult& result : results) {
    if (is_bad(result.outcome) && !causes.empty())
      result.cause += (result.cause.empty() ? "" : "\n") + join(causes, "\n");
  }
}

}  // namespace muster
