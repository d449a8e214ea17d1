#pragma once

#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// The attempts before the last, each merged like a case.
std::vector<CaseResult> earlier_attempts(const CaseResult& result);

/// Once where all ranks agree, else once per rank, as "name.rank2".
Properties across_ranks(std::vector<Properties> by_rank);

/// The same for a case's RecordProperty values.
Properties properties_of(const CaseResult& result);

}  // namespace muster
