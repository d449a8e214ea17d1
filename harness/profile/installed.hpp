#pragma once

#include <compare>
#include <string>
#include <vector>

#include "harness/profile/options.hpp"

namespace muster::profile {

struct Release {
  int year = 0;
  int number = 0;
  auto operator<=>(const Release&) const = default;
  std::string text() const { return std::to_string(year) + "." + std::to_string(number); }
};

struct Installed {
  std::string name;  ///< of its program
  std::string path;
  Release release;  ///< zero for the tracer
};

/// Patterns for where nsys may be if it is not on PATH. `processor` is as `uname -m` gives it.
std::vector<std::string> nsys_places(const std::string& cuda, const std::string& processor);

/// Finds the tool, and makes sure that it starts and is new enough for the options. Throws
/// UsageError, which says what to do.
Installed find_tool(const ProfileOptions& options);

}  // namespace muster::profile
