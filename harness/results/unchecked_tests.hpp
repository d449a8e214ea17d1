#pragma once

// Tests that passed or skipped in processes which a failure or a signal then ended. No tear-down or
// exit has followed them, where leaks, mocks and wrappers are checked.

#include <map>
#include <vector>

#include "core/model/checklist.hpp"
#include "harness/results/open_failures.hpp"

namespace muster {

class UncheckedTests {
 public:
  /// Takes the runs of a series, in their order.
  void add(const RunState& run, const Report& report);

  std::vector<CaseInfo> tests() const;
  /// One for each binary that has any.
  std::vector<Gap> gaps() const;

 private:
  struct Test {
    CaseInfo info;
    Narrowing selection;  ///< of the run in which it ran
  };

  void drop_checked(const RunState& run, const Report& report);

  std::map<CaseId, Test> tests_;
};

/// Those that the run began with and has not checked, and its own.
std::vector<CaseInfo> unchecked_after(const RunState& run, const Report& report);

}  // namespace muster
