#pragma once

#include <optional>
#include <string>

#include "core/os/descriptor.hpp"
#include "harness/launch/child.hpp"
#include "harness/launch/event_loop.hpp"

namespace muster {

/// Stands between a rank and the socket through which MPICH talks to its launcher. MPI_Abort only
/// asks the launcher to end the job, and in some versions then returns: the rank would go on, and
/// might pass. The tap keeps that request back, for the agent to act on.
class PmiTap {
 public:
  /// Gives the launch the descriptors of the launcher's that it must have. Throws MachineError.
  PmiTap(EventLoop& loop, Launch& launch);

  /// The exit code that the rank has asked for, as of this moment.
  std::optional<int> abort_code();
  /// As of the last look.
  bool aborted() const { return abort_code_.has_value(); }
  /// Whether the rank has started MPI, and not finalised it.
  bool in_mpi() const { return in_mpi_; }

 private:
  void pass_to_rank();

  int launcher_ = -1;
  Descriptor own_end_;
  Descriptor ranks_end_;
  EventLoop::Watch from_launcher_;
  EventLoop::Watch from_rank_;
  std::optional<int> abort_code_;
  bool in_mpi_ = false;
};

}  // namespace muster
