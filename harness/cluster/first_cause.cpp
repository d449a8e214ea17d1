#include "harness/cluster/first_cause.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

namespace muster {
namespace {

bool ended_in(const Ending& ending, event::Exited::Way way) {
  return ending.exit && ending.exit->way == way;
}

bool asked_for_abort(const std::string& output) {
  return output.find("MPI_ABORT was invoked") != std::string::npos ||
         output.find("called MPI_Abort") != std::string::npos;
}

bool is_at_fault(const RankResult& result) { return is_bad(result.outcome) && !result.held_up; }

/// srun answers MPI_Abort with SIGKILL for every process. It may reach a rank before its agent, and
/// other nodes before the rank that asked has exited.
void excuse_killed_peers(std::vector<RankResult>& results, const std::vector<Ending>& endings) {
  using Way = event::Exited::Way;
  const auto aborter = std::find_if(endings.begin(), endings.end(), [](const Ending& ending) {
    return (ended_in(ending, Way::own) || ended_in(ending, Way::aborted)) &&
           asked_for_abort(ending.last_output);
  });
  if (aborter == endings.end() || !is_bad(results[aborter - endings.begin()].outcome)) return;
  RankResult& culprit = results[aborter - endings.begin()];
  for (std::size_t rank = 0; rank < results.size(); ++rank) {
    const Ending& ending = endings[rank];
    const bool killed = (ended_in(ending, Way::own) && ending.exit->signal == SIGKILL) ||
                        (ended_in(ending, Way::vanished) && ended_in(*aborter, Way::own));
    if (!killed || !is_at_fault(results[rank]) || results[rank].outcome != Outcome::crashed)
      continue;
    const bool is_culprit = &results[rank] == &culprit;
    results[rank].held_up = true;
    results[rank].outcome = culprit.outcome;
    culprit.held_up = false;
    for (Note& note : results[rank].notes) {
      if (note.text.starts_with("killed by SIGKILL"))
        note.text = is_culprit ? "aborted the MPI job" : "ended by the launcher";
    }
  }
}

/// MPICH makes a rank that has lost a peer abort too, and a command's exit code is a failure.
void excuse_errors_that_followed(std::vector<RankResult>& results,
                                 const std::vector<Ending>& endings) {
  const auto met_error = [&](std::size_t rank) {
    return ended_in(endings[rank], event::Exited::Way::aborted) &&
           !asked_for_abort(endings[rank].last_output);
  };
  const auto turn = [&](std::size_t rank) { return std::pair(met_error(rank), endings[rank].at); };
  std::optional<std::size_t> first;
  for (std::size_t rank = 0; rank < results.size(); ++rank) {
    if (is_at_fault(results[rank]) && (!first || turn(rank) < turn(*first))) first = rank;
  }
  for (std::size_t rank = 0; first && rank < results.size(); ++rank) {
    if (rank == *first || !is_at_fault(results[rank]) || !met_error(rank)) continue;
    results[rank].held_up = true;
    results[rank].outcome = results[*first].outcome;
  }
}

/// A command that exits with 0 has passed, unless that is why the launcher ends the others.
void blame_early_leaver(std::vector<RankResult>& results, const std::vector<Ending>& endings) {
  constexpr Seconds launchers_delay{10};
  if (std::any_of(results.begin(), results.end(), is_at_fault)) return;
  std::optional<std::size_t> leaver;
  std::optional<Seconds> dismissal;
  for (std::size_t rank = 0; rank < results.size(); ++rank) {
    const Ending& ending = endings[rank];
    if (results[rank].held_up && ended_in(ending, event::Exited::Way::by_launcher)) {
      dismissal = std::min(dismissal.value_or(ending.at), ending.at);
    } else if (results[rank].outcome == Outcome::passed && ending.exit &&
               (!leaver || ending.at < endings[*leaver].at)) {
      leaver = rank;
    }
  }
  if (!leaver || !dismissal || *dismissal - endings[*leaver].at > launchers_delay) return;
  results[*leaver].outcome = Outcome::crashed;
  results[*leaver].notes.push_back(
      {.text = "exited with code 0, and the launcher then ended its peers: it called MPI_Abort, or "
               "did not call MPI_Finalize"});
}

}  // namespace

bool tells_of_abort(const std::string& output) {
  return asked_for_abort(output) || output.find("MPI_ERRORS_ARE_FATAL") != std::string::npos;
}

void blame_first_cause(std::vector<RankResult>& results, const std::vector<Ending>& endings,
                       bool is_command, bool strict_launcher) {
  excuse_killed_peers(results, endings);
  if (is_command) excuse_errors_that_followed(results, endings);
  if (is_command && strict_launcher) blame_early_leaver(results, endings);
}

}  // namespace muster
