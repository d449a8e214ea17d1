#pragma once

// Which failures of earlier runs a later one clears.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/model/checklist.hpp"
#include "harness/results/run_state.hpp"

namespace muster {

/// By name. If no token tells which of them failed the test, these are all that ran whole.
std::set<std::string> variations_behind(const CaseResult& result);

/// How the tests that passed in one run were shaken. It refers to `cases`.
class ShakenPasses {
 public:
  explicit ShakenPasses(const std::vector<CaseResult>& cases);

  /// The first of these variations that the result does not speak for.
  std::optional<std::string> first_lacking(const CaseResult& result,
                                           const std::set<std::string>& variations) const;

 private:
  /// By binary and repeat. A command's tests have no records of their own.
  std::map<std::pair<std::string, int>, const shake::Record*> of_commands_;
};

/// One for each of these failures that the run has neither cleared nor repeated.
std::vector<Gap> unchecked_failures(const RunState& run, const std::vector<OpenFailure>& failures);

/// Those that the run began with and has not cleared, and its own.
std::vector<OpenFailure> open_failures_after(const RunState& run,
                                             const std::vector<const CaseResult*>& not_passed);

}  // namespace muster
