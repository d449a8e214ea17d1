#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/os/descriptor.hpp"

namespace muster {

/// Tries for the lock of the GPU with this key. Empty if another holds it. Throws MachineError.
Descriptor try_lock(const std::string& key);

/// A place in the machine's queue for GPU locks, which flock alone would grant in no order. It is a
/// file that lists the wanted GPUs, and whose name sorts by the time of asking.
class Ticket {
 public:
  explicit Ticket(std::vector<std::string> keys);
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket();

  /// The key of a GPU that an earlier ticket still waits for; null if there is none.
  const std::string* wanted_earlier() const;

  /// Shows it to other runners. Call it again and again while waiting. Throws MachineError.
  void show();

 private:
  std::vector<std::string> keys_;
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace muster
