#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

inline constexpr std::array all_outcomes = {Outcome::passed,   Outcome::flaky,   Outcome::skipped,
                                            Outcome::failed,   Outcome::crashed, Outcome::timed_out,
                                            Outcome::diverged, Outcome::not_run};

std::size_t count_of(Outcome outcome, const std::vector<CaseResult>& cases);

/// Whether this case fails the run under any policy.
bool is_failure(const CaseResult& result);

/// Sets the verdict from the cases, and adds what the policy forbids to the problems.
void judge(Report& report, const Policy& policy);

}  // namespace muster
