#pragma once

#include <optional>

#include "core/os/descriptor.hpp"
#include "harness/launch/child.hpp"
#include "harness/launch/event_loop.hpp"

namespace muster {

/// Forwards the PMI socket between an MPICH rank and its launcher. MPI_Abort only asks the launcher
/// to end the job, and in some versions then returns, so the rank would go on and might pass. The
/// proxy withholds that request, and the agent kills the rank instead.
class PmiProxy {
 public:
  /// Lets the rank inherit the descriptors that the launcher's *_FD variables name.
  /// Throws MachineError.
  PmiProxy(EventLoop& loop, Launch& launch);

  /// Reads the rank's pending request. Returns the exit code, if the rank has called MPI_Abort.
  std::optional<int> abort_code();
  /// Whether an abort has been read so far.
  bool aborted() const { return abort_code_.has_value(); }
  /// Whether the rank has started MPI, and not finalised it.
  bool in_mpi() const { return in_mpi_; }

 private:
  int launcher_ = -1;
  Descriptor own_end_;
  Descriptor ranks_end_;
  EventLoop::Watch from_launcher_;
  EventLoop::Watch from_rank_;
  std::optional<int> abort_code_;
  bool in_mpi_ = false;
};

}  // namespace muster
