#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

inline constexpr std::array all_outcomes = {Outcome::passed,   Outcome::flaky,   Outcome::skipped,
                                            Outcome::failed,   Outcome::crashed, Outcome::timed_out,
                                            Outcome::diverged, Outcome::not_run};

std::size_t count_of(Outcome outcome, const std::vector<CaseResult>& cases);

/// Whether this case fails the run under any policy.
bool is_failure(const CaseResult& result);

/// It went wrong while in quarantine. One that did not run is never excused by that.
bool is_quarantined_failure(const CaseResult& result);

/// The one of `of_binaries` that is for this binary, or else `general`.
const Policy& policy_for(const std::string& binary, const Policy& general,
                         const std::vector<Policy>& of_binaries);

/// Adds to `policy` each option that `more` has.
void add_rules(const Policy& more, Policy& policy);

/// It skipped or was flaky, and the policy does not allow that.
bool is_forbidden(const CaseResult& result, const Policy& policy);

/// Sets the verdict from the cases, and adds what their policies forbid to the problems.
void judge(Report& report, const Policy& general, const std::vector<Policy>& of_binaries = {});

}  // namespace muster
