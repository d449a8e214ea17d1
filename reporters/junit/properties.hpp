#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/report.hpp"

// What muster adds to JUnit, written and read. It all sits in suite properties and in `type`, the
// only places where junit-10.xsd has room for it.

namespace muster {

inline constexpr int junit_format = 1;

/// Bounds what a damaged file can make the merge allocate.
inline constexpr int max_stated_ranks = 16384;

/// Why a file cannot be read. `read_junit` catches it and sets RankReport::unreadable.
class BadJunit : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// "crashed", "crashed, held up" or "skipped, excused".
std::string type_of(const RankResult& result);

/// Sets outcome and flags. False, with nothing set, if `type` is another tool's.
bool read_type(std::string_view type, RankResult& result);

/// The format, the rank, the number of ranks and the policy.
void add_rank_properties(const RankReport& report, Properties& properties);

/// The binary, the world size and the repeat, which all cases of a suite share.
void add_suite_properties(const CaseId& id, Properties& properties);

/// The rest of the suite's nth case, which must be bounded.
void add_case_properties(std::size_t nth, const RankCase& entry, Properties& properties);

/// Reads the rank's properties into `report` and the suite's into `id`. True if muster wrote the
/// suite for one rank. Throws BadJunit.
bool read_properties(const Properties& properties, RankReport& report, CaseId& id);

/// Completes the cases of such a suite. Throws BadJunit.
void read_case_properties(const Properties& properties, std::vector<RankCase>& cases);

}  // namespace muster
