#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

struct LauncherOptions {
  std::optional<std::string> name;  ///< as given; "fork" means no launcher
  std::vector<std::string> arguments;
  std::optional<int> nodes;
  std::optional<std::string> listen;
  Seconds node_timeout{15};
  Seconds start_limit{};  ///< 0 is none

  bool chosen() const { return name && *name != "fork"; }
};

}  // namespace muster
