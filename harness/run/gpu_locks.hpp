#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/machine.hpp"
#include "core/os/descriptor.hpp"
#include "harness/run/lock_queue.hpp"

namespace muster {

/// Tells a nested runner, started by a rank, which locks are already held for it.
inline constexpr const char* held_gpus_variable = "MUSTER_HELD_GPUS";

/// What a runner prints when it must wait. ctest restarts its time-out when it reads these words.
inline constexpr const char* waiting_words = "waiting for another muster to finish with GPU";

/// Keeps all other runners of the machine off a group's GPUs. Each GPU has a file that is locked
/// with flock, so a killed runner leaves no lock behind.
class GpuLocks {
 public:
  explicit GpuLocks(const std::vector<Gpu>& gpus);

  /// Takes the locks if they are free and nobody has asked for one earlier. Returns a GPU that it
  /// must wait for, or null once it has all. Throws MachineError.
  const Gpu* advance();

  /// The value of `held_gpus_variable` for the group's ranks.
  std::string held() const;

 private:
  std::set<std::string> held_above_;
  std::vector<Gpu> gpus_;
  std::optional<Ticket> ticket_;  ///< while it waits
  std::vector<Descriptor> locks_;
};

}  // namespace muster
