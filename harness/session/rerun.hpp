#pragma once

// --rerun-failed.

#include <string>

#include "harness/session/suites.hpp"

namespace muster {

/// As a journal spells it.
std::string as_stored(const std::string& name);

Narrowing narrowing_of(const Options& options);

/// A case without a binary is about the whole run.
bool concerns(const CaseInfo& info, const std::string& binary);

/// The binary's failures are then this shard's, wherever its tests would be dealt now.
bool was_dealt_before(const EarlierRuns& earlier, const std::string& binary,
                      const GoogleTestFlags& flags);

/// --rerun-failed names a run in --output in which everything passed. Throws UsageError.
bool has_nothing_to_rerun(const Options& options);

/// Finds the runs whose failures are to be rerun, and gives the suites their ranks and shaking.
/// Throws UsageError.
EarlierRuns prepare_rerun(PlannedRun& run);

/// Keeps the tests that did not pass there, and any that could have caused a failure outside them.
void keep_failures(const EarlierRuns& earlier, PlannedRun& run);

}  // namespace muster
