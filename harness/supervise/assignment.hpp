#pragma once

// What a supervisor is given, and the commands that it gives back.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/model/event.hpp"

namespace muster {

using Time = std::chrono::steady_clock::time_point;

/// One try at one case.
struct Attempt {
  std::size_t case_index = 0;  ///< among the run's cases
  int number = 0;              ///< 0, then one more for each retry or further measurement
  bool operator==(const Attempt&) const = default;
};

struct AssignedCase {
  Attempt attempt;
  std::string name;
  Seconds limit{};  ///< 0 is none
  bool gpu = false;
  bool nccl = false;
  bool stop_if_bad = false;
  /// Under --stress, one group runs its tests in many rounds. Cases come in order of round.
  int round = 0;
  std::uint64_t seed = 0;  ///< of its round
  std::string shake;       ///< under --shake, the token of its variation
};

/// What matters for blame when mpirun or srun starts the ranks. MPI and the launcher may then end a
/// rank only because it has lost a peer.
struct LauncherFacts {
  std::vector<std::string> hosts;       ///< by rank
  bool ends_job_on_early_exit = false;  ///< when a rank leaves MPI early, even with code 0
};

/// The cases that one group is to run, and the rules for judging them.
struct Assignment {
  int world_size = 1;
  std::vector<AssignedCase> cases;
  Seconds limit{};  ///< for each step that is not a test; 0 is none
  Seconds grace{};
  std::optional<int> debugged_rank;  ///< no clock counts until its debugger has exited
  bool hold = false;
  bool allow_partial_skips = false;
  bool fail_fast = false;
  /// The ranks are not linked with muster: no order releases or stops them, so after a fault they
  /// can only be killed.
  bool unpaced = false;
  bool expects_a_fault = false;  ///< in a tear-down, after which even those go on to their exit
  bool is_one_test = false;      ///< a rank's whole life is the test, and its exit code the result
  /// The ranks mostly wait for each other by their own means, which a failure leaves out of step.
  bool has_unseen_waits = false;
  std::optional<LauncherFacts> launcher;
  /// Whether a test that a rank registered would have been selected, had the listing shown it.
  std::function<bool(const std::string&)> is_unlisted;
  bool restarted = false;      ///< a wrapper may start each rank many times: see Passes
  bool may_be_killed = false;  ///< and may end it before it is done
  bool shares_gpus = false;
  bool takes_turns = false;  ///< with another build's group, in each measurement
};

namespace command {

struct Broadcast {
  Order order;
};

struct AskForStacks {
  int rank = 0;
};

struct StepBegan {
  StepId step;
  std::optional<Attempt> attempt;
};

/// A failure as it happens, so that it outlives a killed runner.
struct Noted {
  Attempt attempt;
  int rank = 0;
  Note note;
  std::vector<shake::Record> shaking;  ///< at most one, if a variation has caused it
};

struct Result {
  Attempt attempt;
  std::vector<RankResult> ranks;
};

/// A fault that belongs to no case of the plan.
struct Entry {
  StepId step;
  std::vector<RankResult> ranks;
  bool unlisted = false;         ///< a test that the binary's listing lacked
  std::size_t round_begins = 0;  ///< the position of the first case of its round
};

/// These ranks are stuck, and stay alive until `Supervisor::resume`.
struct Hold {
  std::vector<int> ranks;
};

struct KillAll {};

/// All ranks wait in a measurement, with their clock stopped, until `Supervisor::give_turn`.
struct TurnWanted {
  Attempt attempt;
  event::AwaitsTurn request;
};

/// It comes before the attempt's Result.
struct Shaken {
  Attempt attempt;
  int rank = 0;
  shake::Report report;
};

}  // namespace command

using Command = std::variant<command::Broadcast, command::AskForStacks, command::StepBegan,
                             command::Noted, command::Result, command::Entry, command::Hold,
                             command::KillAll, command::TurnWanted, command::Shaken>;
using Commands = std::vector<Command>;

}  // namespace muster
