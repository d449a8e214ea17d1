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

/// The binary's tests that may have caused a fault: those of its suite, if it has one.
std::vector<const CaseResult*> suspects_of(const CaseInfo& fault, const std::string& binary,
                                           const std::vector<CaseResult>& cases);

/// Adds what it takes to clear this result, which is one of `cases`.
void add_failure(const CaseResult& result, const std::vector<CaseResult>& cases,
                 const RunState& run, OpenFailure& open);

/// Whether the later is known to select all that the earlier does.
bool covers(const Narrowing& later, const Narrowing& earlier);

/// What the results of one run say of earlier failures. It refers to `cases`.
class Clearance {
 public:
  explicit Clearance(const std::vector<CaseResult>& cases);

  /// Why the run cannot clear the failure, whatever its own test or step gave.
  std::optional<std::string> lack_for(const OpenFailure& failure) const;
  /// The same, but its test must have run too.
  std::optional<std::string> gap_for(const OpenFailure& failure) const;
  bool went_wrong(const CaseId& id) const;
  /// Whether it is a file of Python, one of whose tests has run.
  bool has_imported(const CaseId& id) const { return imported_.contains({id.binary, id.name}); }

 private:
  const shake::Record* shaking_of(const CaseId& id) const;
  bool has_run_through(const CaseId& id) const;

  /// Of namesakes, one that went wrong. Skips are left out.
  std::map<CaseId, const CaseResult*> results_;
  /// By binary and repeat. A command's tests have no records of their own.
  std::map<std::pair<std::string, int>, const shake::Record*> of_commands_;
  std::set<std::pair<std::string, std::string>> imported_;  ///< by binary
};

/// One for each of these failures that the run has neither cleared nor repeated.
std::vector<Gap> unchecked_failures(const RunState& run, const std::vector<OpenFailure>& failures);

/// If the entry is one of those gaps, the failure that it stands for.
const OpenFailure* failure_behind(const CaseInfo& entry, const RunState& run);

/// Those that the run began with and has not cleared, and its own among `not_passed`.
std::vector<OpenFailure> open_failures_after(const RunState& run, const Report& report,
                                             const std::vector<const CaseResult*>& not_passed);

}  // namespace muster
