#pragma once

#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// The attempts before the last, each merged like a case.
std::vector<CaseResult> earlier_attempts(const CaseResult& result);

/// RecordProperty values: once where all ranks agree, else once per rank, as "name.rank2".
Properties properties_of(const CaseResult& result);

}  // namespace muster
