#pragma once

#include <cstddef>

#include "core/model/report.hpp"

namespace muster {

inline constexpr std::size_t max_notes = 12;
inline constexpr std::size_t max_properties = 1000;
inline constexpr std::size_t max_earlier_attempts = 10;

// What reports keep of a case: printable, and of a bounded size. These functions are idempotent, so
// merging a run's rank files gives the same messages as the run did.

CaseInfo bounded(const CaseInfo& info);
RankResult bounded(const RankResult& result);
Properties bounded(const Properties& properties);

}  // namespace muster
