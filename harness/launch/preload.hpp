#pragma once

// The runner's side of the library that it preloads into ranks.

#include <string>
#include <vector>

#include "harness/launch/environment.hpp"

namespace muster {

/// Adds the library to the environment of a rank, after any that the user preloads. Throws
/// MachineError if it is not where muster was built or installed.
void add_preloaded_library(Environment& environment);

bool has_preloaded_library(int pid);

struct Descendant {
  int pid = 0;
  std::string name;
  bool has_children = false;
  bool is_stopped = false;
};

/// Parents come before their children.
std::vector<Descendant> descendants_of(const std::vector<int>& ancestors);

}  // namespace muster
