#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"

// How the console and the summary speak of a run. All results are printable.

namespace muster {

/// "0.61 s".
std::string in_seconds(Seconds duration);

/// "4 ranks", and which repeat it is unless it is the first.
std::string size_of(const CaseId& id);

/// Skipped, or not run through no fault of its own. Such cases come by the hundred, with nothing of
/// their own to tell.
bool is_bystander(const CaseResult& result);

/// "12 tests: 10 passed, 1 skipped, 1 crashed".
std::string totals_of(const Report& report);

/// "4 ranks sharing 1 GPU (NVIDIA H100), seed 811", with as much as the manifest knows.
std::string setting_of(const Manifest& manifest);

}  // namespace muster
