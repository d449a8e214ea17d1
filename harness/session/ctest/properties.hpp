#pragma once

#include <string>
#include <vector>

namespace muster {

/// `muster as-entry [PROPERTY=VALUE]... -- ARGS`, for muster_discover_tests.
inline constexpr const char* as_entry_subcommand = "as-entry";

/// Takes on the folder and the variables that ctest gives a test with these properties, and then
/// becomes `muster ARGS`. Throws UsageError.
[[noreturn]] void run_as_entry(const std::vector<std::string>& words);

}  // namespace muster
