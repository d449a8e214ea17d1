#pragma once

#include <string>
#include <vector>

#include "core/model/history.hpp"

// Phrases about a history, which all reports share. All results are printable lines.

namespace muster {

/// As "4 ranks sharing NVIDIA H100, cold".
std::string hardware_text(const HistoryKey& key);

/// UTC, as 2026-01-31T12:00:00Z.
std::string time_of(const Commit& commit);

/// Those that changed most at their last point come first.
std::vector<const MeasurementHistory*> by_last_change(const History& history);

}  // namespace muster
