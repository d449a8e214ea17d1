#pragma once

// Under --against: which of an old call's tests the new build's calls still answer for. A call's
// reach is the old build's cases that it selects.

#include <filesystem>
#include <string>
#include <vector>

#include "harness/session/preparation.hpp"

namespace muster {

/// For a call of either build, with the survey of its old program. Returns the file.
std::filesystem::path write_reach(const Options& options, const Survey& old,
                                  const Machine& machine);

/// Those that as many new calls reach as old ones, at each size, going by `options.reaches`. A test
/// that two calls ran with different variables may have measured in either.
std::vector<std::string> answered_tests(const Options& options, const Survey& old,
                                        const Machine& machine);

}  // namespace muster
