#pragma once

// What --against adds to a run: finding, listing and planning the old build.

#include <optional>
#include <vector>

#include "harness/session/suites.hpp"
#include "reporters/console/console.hpp"

namespace muster {

/// Throws UsageError for options that cannot go with --against, or without it.
void check_against(const Options& options);

/// Call it once the suite is listed, and before a shard or a rerun narrows it. Throws UsageError.
void list_old_build(Suite& suite);

/// The old counterpart of the one program, if it has one that can be listed.
std::optional<Survey> survey_of_old(Options options, const Machine& machine);

/// Call it once the suite is planned. Adds the cases that only the old build runs, and divides the
/// groups whose tests cannot share processes in the old build.
void plan_old_build(Suite& suite);

/// Names those that were found in a folder, and what is not compared.
void tell_of_old_programs(const Suite& suite, Console& console);

/// After the run: a gap if tests measured and nothing was compared.
std::vector<Gap> idle_turns(const Work& work, const Report& report);

}  // namespace muster
