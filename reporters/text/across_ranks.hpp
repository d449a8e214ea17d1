#pragma once

#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// The attempts before the last, each merged like a case.
std::vector<CaseResult> earlier_attempts(const CaseResult& result);

/// A property on which all ranks agree appears once. Any other appears per rank, as "name.rank2".
Properties across_ranks(std::vector<Properties> by_rank);

/// The same for a case's RecordProperty values.
Properties properties_of(const CaseResult& result);

/// As "ranks 0, 1 on node1; rank 2 on node2", printable. Of more than `most` hosts, those of blamed
/// ranks come first. Empty without a launcher.
std::string hosts_of(const CaseResult& result, std::size_t most);

}  // namespace muster
