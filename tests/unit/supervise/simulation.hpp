#pragma once

#include <optional>
#include <set>

#include "core/model/merge.hpp"
#include "tests/unit/supervise/program.hpp"

namespace muster::simulation {

struct Run {
  bool ended = true;
  std::multimap<std::string, CaseResult> cases;
  std::multimap<std::string, CaseResult> entries;
  std::multiset<std::string> left_over;  ///< by an interrupt or by fail-fast
  /// What really happened: for each step, the ranks that passed it and those that skipped it.
  std::map<std::string, std::set<int>> passed;
  std::map<std::string, std::set<int>> skipped;
};

CaseResult merged(const std::vector<RankResult>& ranks, bool allow_partial_skips = false);

/// Starts one simulated group after another, as the runner would, until no case is left.
Run simulate(const Program& program, Assignment assignment, Dice& dice,
             std::optional<Seconds> interrupt_after = {});

}  // namespace muster::simulation
