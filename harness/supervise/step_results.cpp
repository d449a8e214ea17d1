// Who is to blame for a step, and what each rank's result says.

#include <algorithm>
#include <csignal>

#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/supervise/last_output.hpp"
#include "harness/supervise/launcher_blame.hpp"
#include "harness/supervise/step_judge.hpp"
#include "harness/supervise/vote.hpp"

namespace muster {
namespace {

using Way = event::Exited::Way;

std::string manner_of_death(const std::optional<event::Exited>& exit, Way way, int fatal_signal,
                            StepKind step) {
  if (exit && fatal_signal == 0 && way != Way::own) {
    return way == Way::by_launcher ? "ended by the launcher"
           : way == Way::aborted   ? "aborted the MPI job"
           : way == Way::left_mpi  ? "exited with code 0 without calling MPI_Finalize"
           : way == Way::vanished  ? "gone without a word, agent and all"
                                   : "lost with its node";
  }
  // Behind a wrapper, only the rank itself knows its signal.
  if (const int signal = fatal_signal != 0 ? fatal_signal : exit ? exit->signal : 0; signal != 0) {
    return "killed by " + signal_name(signal) +
           (signal == SIGKILL ? ", which muster did not send; memory may have run out" : "");
  }
  if (!exit) return "closed its connection to the runner";
  return "exited with code " + std::to_string(exit->code) +
         (step == StepKind::exit ? "" : " before it had finished");
}

/// A rank that died or hung could not say why, but what it printed last often does.
std::optional<Note> note_from_output(const RankResult& result, std::string_view output,
                                     const Assignment& assignment) {
  const bool failed = result.outcome == Outcome::failed;
  const bool silent = result.outcome == Outcome::crashed || result.outcome == Outcome::timed_out ||
                      (failed && assignment.is_one_test);
  if (result.held_up || !(silent || failed)) return std::nullopt;
  if (assignment.unpaced) output = since_latest_test(output);
  const std::optional<Note> report = sanitizer_report(output);
  return report || !silent ? report : last_printed(output);
}

}  // namespace

std::vector<int> StepJudge::lone_skippers() const {
  std::vector<int> skippers;
  for (int rank = 0; rank < static_cast<int>(ranks_.size()); ++rank) {
    const Rank& self = ranks_[rank];
    if (self.waiting ? self.skipped_before_call : self.skipped) skippers.push_back(rank);
  }
  if (skippers.size() == ranks_.size()) skippers.clear();
  return skippers;
}

StepJudge::Blame StepJudge::host_divergence() const {
  const std::vector<int> skippers = lone_skippers();
  Vote everyone;
  Vote callers;
  std::vector<int> finishers;
  for (int rank = 0; rank < static_cast<int>(ranks_.size()); ++rank) {
    const Rank& self = ranks_[rank];
    if (std::binary_search(skippers.begin(), skippers.end(), rank)) continue;
    if (self.waiting) {
      everyone.add(rank, self.waiting->call);
      callers.add(rank, self.waiting->call);
    } else if ((self.finished || self.holds_tear_down()) && !self.released && !self.fatal) {
      everyone.add(rank, {});
      finishers.push_back(rank);
    }
  }
  std::vector<std::string> parts;
  for (const Vote::Bucket& bucket : callers.buckets()) {
    parts.push_back(parts.empty()
                        ? ranks_do(bucket.ranks, "wait") + " in host call " +
                              std::to_string(collectives_done_ + 1) + ", " + bucket.position
                        : rank_list(bucket.ranks) + " called " + bucket.position);
  }
  if (!finishers.empty())
    parts.push_back(rank_list(finishers) + " finished" + (parts.empty() ? "" : " without it"));
  if (!skippers.empty()) parts.push_back(rank_list(skippers) + " skipped");
  return {Outcome::diverged, skippers.empty() ? everyone.minority() : skippers, join(parts, "; ")};
}

/// Every rank that still runs seems to wait for a peer, and others have left the body.
std::optional<StepJudge::Blame> StepJudge::left_waiting() const {
  Vote vote;
  std::vector<int> waiters;
  std::vector<int> leavers;
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    const Rank& self = ranks_[rank];
    const bool waits = self.seems_to_wait && !self.left_body;
    (waits ? waiters : leavers).push_back(rank);
    vote.add(rank, waits ? "waits" : "left");
    if (!waits && !self.left_body && !self.finished) return std::nullopt;
  }
  if (waiters.empty() || leavers.empty()) return std::nullopt;
  return Blame{Outcome::diverged, vote.minority(),
               ranks_do(waiters, "wait") + " for a peer after " + decimal(limit_.count()) + " s; " +
                   rank_list(leavers) + " finished the test"};
}

StepJudge::Blame StepJudge::time_out_blame() const {
  std::vector<int> running = unsettled();
  std::erase_if(running, [this](int rank) { return ranks_[rank].holds_tear_down(); });
  const auto waits = [this](int rank) {
    return ranks_[rank].waiting || ranks_[rank].seems_to_wait || lineup_.waits(rank) ||
           lineup_.is_blocked(rank);
  };
  // Such ranks do not report their waits. If a peer skipped, assume that they wait for it.
  if (const std::vector<int> skippers = lone_skippers();
      (assignment_.unpaced ||
       (assignment_.has_unseen_waits && std::all_of(running.begin(), running.end(), waits))) &&
      !allow_partial_skips_ && !skippers.empty()) {
    return {Outcome::diverged, skippers,
            rank_list(skippers) + " skipped, and " + rank_list(running) + " timed out after " +
                decimal(limit_.count()) + " s"};
  }
  Blame blame{.outcome = Outcome::timed_out};
  for (const int rank : running) {
    if (!waits(rank)) blame.ranks.push_back(rank);
  }
  // With nobody stuck by itself, the cause is a rank that left without sending or receiving.
  const bool all_wait = blame.ranks.empty();
  for (int rank = 0; all_wait && rank < std::ssize(ranks_); ++rank) {
    const bool has_left = ranks_[rank].finished || ranks_[rank].holds_tear_down();
    if (has_left && lineup_.is_awaited(rank)) blame.ranks.push_back(rank);
  }
  // A listener that gathers the ranks' results waits for those that are still in the test.
  const auto is_in_listener = [this](int rank) {
    return ranks_[rank].stack.value_or("").find("::OnTestEnd(") != std::string::npos;
  };
  if (blame.ranks.empty())
    std::ranges::copy_if(running, std::back_inserter(blame.ranks), is_in_listener);
  if (const auto absent = blame.ranks.empty() ? left_waiting() : std::nullopt) return *absent;
  if (blame.ranks.size() == ranks_.size() && ranks_.size() > 1) blame.ranks.clear();
  std::vector<std::string> lines = {"timed out after " + decimal(limit_.count()) + " s"};
  if (last_collective_ > 0.9 * limit_) {
    lines.push_back("host calls were still completing, " + std::to_string(collectives_done_) +
                    " in all, so the test may be slow and not stuck");
  }
  if (waiting_count_ > 0) lines.push_back(host_divergence().text);
  for (std::string& line : lineup_.waiting_lines()) lines.push_back(std::move(line));
  blame.text = join(lines, "\n");
  return blame;
}

StepJudge::Blame StepJudge::blame() const {
  if (cause_ == Cause::crash) return {.outcome = Outcome::crashed};
  const auto finding = desertion_
                           ? desertion_
                           : lineup_.disagreement([this](int peer) { return nccl_standing(peer); });
  // Calls that differ give garbage, which can fail an assertion before the difference is known.
  const bool garbage = finding && finding->mismatch && !finding->after_failure;
  if (finding && (garbage || cause_ == Cause::nccl_divergence)) {
    const std::vector<int> skippers = lone_skippers();
    return {Outcome::diverged, skippers.empty() ? finding->odd_ranks : skippers, finding->text,
            true};
  }
  if (cause_ == Cause::nccl_divergence) {
    return {.outcome = Outcome::diverged,
            .text = "the ranks disagreed on their " + lineup_.library() + " calls"};
  }
  if (cause_ == Cause::host_divergence) return host_divergence();
  if (cause_ == Cause::time_out) return time_out_blame();
  return {};
}

bool StepJudge::blame_is_open() const {
  if (cause_ != Cause::host_divergence && cause_ != Cause::nccl_divergence) return false;
  std::size_t undecided = 0;
  for (const int rank : unsettled()) {
    const Rank& self = ranks_[rank];
    const bool in_nccl = lineup_.waits(rank) || lineup_.is_in_nccl(rank);
    undecided += self.waiting || self.released || self.gone || in_nccl ? 0 : 1;
  }
  return undecided > 0 && lone_skippers().empty() &&
         2 * (blame().ranks.size() + undecided) >= ranks_.size();
}

/// By rank: whether it died only because the launcher or MPI ended it after a peer's death.
std::vector<bool> StepJudge::died_with_a_peer() const {
  enum class Death { none, by_itself, by_launcher, gave_up, vanished };
  const bool amid_calls = step_.kind != StepKind::start && step_.kind != StepKind::exit;
  const auto death_of = [&](const Rank& rank) {
    if (rank.fault != Outcome::crashed) return Death::none;
    if (rank.fatal_signal != 0 || !rank.exit) return Death::by_itself;
    if (rank.exit->way == Way::by_launcher) return Death::by_launcher;
    if (rank.exit->way == Way::vanished) return Death::vanished;
    const bool gave_up = rank.exit->way == Way::aborted || (rank.exit->code != 0 && amid_calls);
    return gave_up ? Death::gave_up : Death::by_itself;
  };
  // After an abort the launcher kills every agent, so the order in which deaths arrive is chance.
  const auto order_of = [](const Rank& rank) {
    return std::pair(rank.exit->way != Way::aborted || rank.exit->signal == 0, rank.gone_after);
  };
  const Rank* first = nullptr;
  bool cause_is_sure = false;
  bool all_vanished = ranks_.size() > 1;
  for (const Rank& rank : ranks_) {
    const Death death = death_of(rank);
    cause_is_sure = cause_is_sure || death == Death::by_itself;
    all_vanished = all_vanished && rank.exit && rank.exit->way == Way::vanished;
    if (death != Death::gave_up && death != Death::vanished) continue;
    if (first == nullptr || order_of(rank) < order_of(*first)) first = &rank;
  }
  std::vector<bool> followed;
  followed.reserve(ranks_.size());
  for (const Rank& rank : ranks_) {
    const Death death = death_of(rank);
    const bool came_first =
        !cause_is_sure && first != nullptr &&
        (death == Death::vanished ? death_of(*first) == death && !all_vanished : first == &rank);
    followed.push_back(death != Death::none && death != Death::by_itself && !came_first);
  }
  return followed;
}

std::vector<Note> StepJudge::notes_of(const Rank& rank, std::optional<Way> way) const {
  std::vector<Note> notes = rank.notes;
  if (rank.notes_dropped > 0) {
    notes.push_back({.text = "has " +
                             counted(static_cast<long long>(rank.notes_dropped), "more message") +
                             " in its log"});
  }
  // A release is thrown as an exception, which ends the process if it leaves a destructor.
  if (rank.gone && rank.released) return notes;
  std::string state;
  if (rank.gone) {
    state = manner_of_death(rank.exit, way.value_or(rank.exit ? rank.exit->way : Way::own),
                            rank.fatal_signal, step_.kind);
  } else if (!rank.finished && timed_out_ && !rank.holds_tear_down()) {
    state = cause_ == Cause::time_out ? "still running" : "still running after that, and so ended";
  } else {
    return notes;
  }
  const std::string stack = rank.stack.value_or("");
  notes.push_back({.text = stack.empty() ? state : state + ", in:\n" + stack});
  return notes;
}

std::vector<RankResult> StepJudge::results(Seconds elapsed,
                                           const Observations& observations) const {
  const Blame found = blame();
  const std::vector<bool> followed = assignment_.launcher && cause_ == Cause::crash
                                         ? died_with_a_peer()
                                         : std::vector<bool>(ranks_.size());
  std::vector<RankResult> results;
  for (int rank = 0; rank < static_cast<int>(ranks_.size()); ++rank) {
    const Rank& self = ranks_[rank];
    // A divergence with nobody to blame must still keep the step from passing.
    const bool held_back =
        cancelled() && (self.waiting || lineup_.waits(rank) ||
                        (found.outcome == Outcome::diverged && found.ranks.empty()));
    RankResult result{.cause = found.text,
                      .duration = self.duration.value_or(elapsed),
                      .properties = self.properties,
                      .measurements = self.measurements,
                      .has_preload_failure = self.has_preload_failure};
    if (std::binary_search(found.ranks.begin(), found.ranks.end(), rank)) {
      result.outcome = found.outcome;
    } else if (self.fault && !found.overrides_failures && !followed[rank]) {
      result.outcome = *self.fault;
    } else if (self.finished && !self.gone && !self.released && !self.troubled && !held_back) {
      result.outcome = self.skipped ? Outcome::skipped : Outcome::passed;
    } else {
      result.outcome = found.outcome;
      result.held_up = true;
    }
    results.push_back(std::move(result));
  }
  // The test was expected to fail and has, so it is no fault that its peers passed or were left
  // waiting.
  const auto failed_as_expected = [](const Rank& rank) {
    return rank.left_body && rank.left_body->failed_as_expected;
  };
  if (std::any_of(ranks_.begin(), ranks_.end(), failed_as_expected) && !any_failed() &&
      (!cancelled() || found.outcome == Outcome::diverged)) {
    for (RankResult& result : results) {
      result.outcome = Outcome::skipped;
      result.held_up = false;
      result.cause.clear();
    }
  }
  const auto ways = blame_first_cause(results, observations.endings(), assignment_);
  for (int rank = 0; rank < std::ssize(results); ++rank) {
    std::vector<Note> notes =
        notes_of(ranks_[rank], ways.contains(rank) ? std::optional(ways.at(rank)) : std::nullopt);
    const std::string_view output =
        assignment_.unpaced ? observations.output(rank) : observations.output_in_step(rank);
    if (auto note = note_from_output(results[rank], output, assignment_))
      notes.push_back(std::move(*note));
    if (assignment_.shares_gpus && is_bad(results[rank].outcome) && !results[rank].held_up) {
      std::string said(output);
      for (const Note& note : ranks_[rank].notes) said += note.text;
      if (auto advice = advice_on_sharing(said)) notes.push_back(std::move(*advice));
    }
    results[rank].notes.insert(results[rank].notes.begin(), notes.begin(), notes.end());
  }
  return results;
}

}  // namespace muster
