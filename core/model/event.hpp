#pragma once

// What the runner learns about a rank, whatever the source, and what it tells a rank in return.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/model/nccl_call.hpp"
#include "core/model/report.hpp"
#include "core/model/step.hpp"

namespace muster {
namespace event {

struct SuiteOrder {
  std::string suite;
  std::vector<std::string> tests;  ///< full names
  bool operator==(const SuiteOrder&) const = default;
};

/// During start-up: every test that the rank has, and the order of those that it will run.
struct Registered {
  std::vector<std::string> all;
  std::vector<SuiteOrder> order;
};

struct Failed {
  Note note;
  bool fatal = false;
};
/// The failure that stands for a command's exit status is this, and then the status.
inline constexpr const char* exit_failure = "exited with code ";

struct Skipped {
  Note note;
};

/// Something worth showing if the step goes wrong.
struct Remarked {
  Note note;
};

/// What one host collective may deliver to each rank.
inline constexpr std::size_t most_collective_bytes = 1000 << 20;

/// A larger part is sent only once the runner has found the collective within that limit.
inline constexpr std::size_t most_bytes_sent_unasked = 1 << 16;

/// The rank waits in a host collective.
struct Collective {
  std::string call;        ///< as users read it; ranks agree if these are equal
  std::int32_t root = -1;  ///< whose bytes everyone gets; everyone's if negative
  std::string bytes;
  std::uint64_t withheld = 0;  ///< the size of a part that waits for order::SendWithheld
};

/// The rank's calls on one NCCL or MPI communicator since it last told of them.
struct NcclCalls {
  std::uint64_t comm = 0;  ///< equal on all its members
  std::int32_t comm_rank = 0;
  std::int32_t comm_size = 0;
  std::vector<NcclCall> calls;
  bool stalled = false;    ///< the rank cannot go on before its last call completes
  bool abandoned = false;  ///< the test aborted the communicator
  bool closed = false;     ///< the rank has freed it, and will make no further call
};

/// The rank has given up waiting for its peers. What it does from here on is not its fault.
struct Released {};

/// The rank has finished its step, and waits to be told the next.
struct Finished {
  StepId step;
  bool unfit = false;  ///< the process cannot run another test
  Properties properties;
  /// Set by the runner for a rank that does not wait for orders: its next step, and this one's
  /// time.
  std::optional<StepId> next;
  std::optional<Seconds> took;
};

/// The answer to order::GiveStacks. Empty if the rank cannot give any.
struct Stacks {
  std::string text;
  bool waits_for_a_peer = false;  ///< by the look of the stack
};

/// The rank has taken a fatal signal and is about to die of it.
struct Dying {
  std::int32_t signal = 0;
  std::string stack;
};

/// From rank 0, for all ranks.
struct Measured {
  MeasurementRecord record;
};

/// Noticed by the runner: the rank's connection, if it had one, has closed. Always before Exited.
struct Disconnected {};

/// Noticed by the runner: the process that it started has ended.
struct Exited {
  /// All but the first are known only under a launcher, and come with SIGKILL.
  enum class Way : std::uint8_t {
    own,
    by_launcher,
    aborted,    ///< it called MPI_Abort, and the launcher killed it with its agent
    vanished,   ///< together with its agent, so that nobody saw how
    node_lost,  ///< its node has fallen silent
    left_mpi,   ///< a command exited with code 0 between MPI_Init and MPI_Finalize
  };
  std::int32_t code = 0;
  std::int32_t signal = 0;
  Way way = Way::own;
};

/// The rank has been in one MPI call, or has only polled, for a tenth of a second.
struct Blocked {
  std::string call;        ///< as users read it; empty once the rank has gone on
  std::uint64_t comm = 0;  ///< as in NcclCalls
  std::int32_t peer = -1;  ///< the one member that it waits for, if any
};

/// A line of a plain binary's GoogleTest event stream. Its source turns it into other events.
struct Streamed {
  std::string line;
  bool holds = false;  ///< the rank waits for an order::Proceed
};

/// From pytest: the test's body is over, and its tear-down comes next. That could disturb peers
/// which are still in the body, so a rank that has left early `waits` for order::TearDown.
struct LeftBody {
  bool waits = false;
  bool failed_as_expected = false;
};

/// Alike kernels, copies or memsets in one call of a measurement's callable.
struct GpuWork {
  std::string name;
  double count = 0;
  double seconds = 0;              ///< of them all
  std::uint64_t bytes = 0;         ///< copied or set; for a kernel, a block's shared memory
  std::vector<std::int32_t> grid;  ///< empty unless it is a kernel
  std::vector<std::int32_t> block;
  std::int32_t registers = 0;  ///< of a thread; 0 if unknown
};

struct Traced {
  std::vector<GpuWork> work;
  std::string obstacle;  ///< why nothing could be traced
};

/// One of the measurements of a measuring call.
struct Timed {
  std::string name;
  std::int32_t batch = 1;        ///< the calls in a sample
  std::vector<double> seconds;   ///< the samples of the turn that has just ended, if one has
  std::optional<Traced> traced;  ///< if that turn was for tracing
};

/// From rank 0, in a measurement. The ranks' next host collective waits for an order::Turn, if the
/// group takes turns with another.
struct AwaitsTurn {
  bool is_first = false;   ///< the ranks have just warmed up
  double sample_time = 0;  ///< with all its overhead
  std::vector<Timed> timed;
  std::string maps{};  ///< /proc/self/maps, after the first order only
};

/// Under --shake, at the end of a test, from each process that has used CUDA or run the test.
struct Shaken {
  shake::Report report;
};

}  // namespace event

using Event = std::variant<event::Registered, event::Failed, event::Skipped, event::Remarked,
                           event::Collective, event::NcclCalls, event::Released, event::Finished,
                           event::Stacks, event::Dying, event::Disconnected, event::Exited,
                           event::Measured, event::Blocked, event::LeftBody, event::Streamed,
                           event::AwaitsTurn, event::Shaken>;

namespace order {

/// The answer to a greeting.
struct Welcome {
  std::string filter;              ///< selects the group's tests
  bool gpu = false;                ///< any of them declared gpu()
  std::int32_t rounds = 1;         ///< how often they run. Each round begins with a start step
  std::vector<std::string> tests;  ///< by name and in order, for ranks that take no filter
};

enum class Action : std::uint8_t { run, skip, stop };

/// Every rank has finished its step: enter this one. `stop` is to tear down alone and exit.
struct Proceed {
  StepId step;
  Action action = Action::run;
  bool gpu = false;
  bool nccl = false;
  std::optional<std::uint64_t> seed;  ///< from now on, at the start of a further round
  std::string shake;                  ///< under --shake, the token of a test's variation
};

/// The result of the host collective in which the rank waits.
struct Deliver {
  std::vector<std::string> parts;
};

/// No collective of this step can complete any more.
struct Cancel {
  std::string why;
};

struct GiveStacks {};

/// A rank that has withheld its part of the host collective must repeat its call with it.
struct SendWithheld {};

/// No rank is in the test's body any more.
struct TearDown {
  bool any_failed_as_expected = false;
};

/// Comes before the Deliver that ends the wait of an event::AwaitsTurn.
struct Turn {
  /// After all but the last, the ranks await another turn.
  enum class Kind : std::uint8_t {
    sample,
    finish,          ///< sample until the median has settled
    finish_briefly,  ///< sample only until the test can be given a result
    trace,           ///< the same, and then trace some calls
    leave,
  };
  Kind kind = Kind::leave;
  std::int32_t samples = 0;
  std::vector<std::int32_t> batches;  ///< for each of the call's measurements
};

}  // namespace order

using Order = std::variant<order::Welcome, order::Proceed, order::Deliver, order::Cancel,
                           order::GiveStacks, order::SendWithheld, order::TearDown, order::Turn>;

/// For std::visit.
template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace muster
