#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/gate/paired_gate.hpp"
#include "harness/launch/environment.hpp"
#include "harness/plan/plan.hpp"

namespace muster {

/// What --against names, for one of the run's programs.
struct OldProgram {
  Binary binary;                                 ///< under the new one's name
  Environment variables;                         ///< that its ranks get in place of the new one's
  std::map<std::string, std::string> arguments;  ///< likewise, by the new one's word
  /// Its plan for the tests that it shares with the new program, by name and world size.
  std::map<std::pair<std::string, int>, PlannedCase> cases;
  /// Why it cannot run the tests whose names begin with the key.
  std::map<std::string, std::string> obstacles;
  /// Says how one build has loaded the other's code. Empty if neither has.
  std::function<std::string(const LoadedFiles&)> mix_up_in = [](const LoadedFiles&) {
    return std::string();
  };

  std::vector<std::string> arguments_for(std::vector<std::string> words) const {
    for (std::string& word : words) {
      if (const auto own = arguments.find(word); own != arguments.end()) word = own->second;
    }
    return words;
  }

  /// Null unless it runs this case of either program's.
  const PlannedCase* counterpart_of(const PlannedCase& one) const {
    if (one.is_old_only) return &one;
    const auto found = cases.find({one.info.id.name, one.placement.world_size});
    return found == cases.end() || found->second.placement.skip ? nullptr : &found->second;
  }

  /// For a case without a counterpart. Empty if the test, or its world size, is simply new.
  std::string obstacle_to(const PlannedCase& one) const {
    if (const auto found = cases.find({one.info.id.name, one.placement.world_size});
        found != cases.end())
      return "the old build skips the test: " + found->second.placement.skip.value_or("");
    for (const auto& [beginning, obstacle] : obstacles) {
      if (one.info.id.name.starts_with(beginning)) return obstacle;
    }
    return {};
  }
};

}  // namespace muster
