#pragma once

#include <stdexcept>

namespace muster {

/// Bad usage or input. The message names the cause; the runner prints it and exits 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The machine is not fit: the probe failed, or results cannot be written. The runner exits 3.
class MachineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace muster
