#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "core/model/machine.hpp"
#include "core/os/descriptor.hpp"

namespace muster {

/// Tells a runner that a rank starts which locks are held for it already.
inline constexpr const char* held_gpus_variable = "MUSTER_HELD_GPUS";

/// What a runner says when it has to wait. ctest's clock is stopped by these words.
inline constexpr const char* waiting_words = "waiting for another muster to finish with GPU";

/// A group's turn on its GPUs among all runners of the machine. Each GPU has a file that is locked
/// with flock, so a killed runner leaves no lock behind.
class GpuLocks {
 public:
  explicit GpuLocks(const std::vector<Gpu>& gpus);

  /// Takes what locks it can without waiting, and keeps them. Returns the GPU that it must wait
  /// for, or null once it has all. Throws MachineError.
  const Gpu* advance();

  /// The value of `held_gpus_variable` for the group's ranks.
  std::string held() const;

 private:
  std::set<std::string> held_above_;
  std::vector<Gpu> gpus_;  ///< in the order in which every runner locks, so that none deadlock
  std::vector<Descriptor> locks_;
};

}  // namespace muster
