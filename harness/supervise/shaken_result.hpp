#pragma once

// What shaking makes of a test's result.

#include <set>
#include <string>
#include <vector>

#include "harness/supervise/attempt_result.hpp"

namespace muster {

/// Puts the cause before that of each rank of a result that went wrong, and of its reported cases.
void explain(AttemptResult& result, const std::string& cause);

/// A command's tests in quarantine that had gone wrong before keep that result. So do all its tests
/// if it has now reported none.
void keep_earlier_failures(AttemptResult& failure, const AttemptResult& as_is);

/// Gives the result the record and a property that sums it up, and so its reported cases that went
/// wrong.
void add_record_of_failure(AttemptResult& failure, const shake::Record& record);

/// The same for one that has borne it. Nobody knows which of a command's tests a variation reached,
/// so the command itself shows as shaken, and not they.
void add_record_of_pass(AttemptResult& as_is, const shake::Record& record);

/// For a command that counts as passed when shaken by `variation`. Gives `as_is` the failures that
/// a quarantine excused. Returns which other tests did not pass again, or nothing if all did.
std::string compare_reported_cases(AttemptResult& as_is, const AttemptResult& shaken,
                                   const std::string& variation);

/// What tells one fault of a step outside the tests from another, on whichever ranks it comes: the
/// lines that failed, or how a rank ended. Never empty.
using FaultSigns = std::set<std::string>;
FaultSigns signs_of(const std::string& step, const std::vector<RankResult>& ranks);
/// The same for a test, or for those of a command's tests that are not in quarantine.
FaultSigns signs_of(const AttemptResult& failure);

}  // namespace muster
