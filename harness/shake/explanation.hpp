#pragma once

// What a failure that has been narrowed down is told as.

#include <string>
#include <vector>

#include "harness/shake/variations.hpp"

namespace muster::shake {

/// The operations of a watched run that started closest to the chosen one, in order of time.
std::vector<Operation> time_line_of(const Reports& reports);

/// Whether an operation ran before the late one that otherwise runs after it.
bool has_overtaker(const Reports& sham, const Reports& shaken);

/// `sham` and `shaken` are watched runs of the variation. Either may have left no reports.
std::string explanation_of(const Variation& variation, const Reports& sham, const Reports& shaken);

}  // namespace muster::shake
