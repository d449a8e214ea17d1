#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster::tracing {

/// The reports in a part of compute-sanitizer's log, each without its lines' prefix. Whatever is
/// not known to be a banner, a notice or a total counts, so that a report of a new kind cannot
/// pass.
std::vector<std::string> findings_in(std::string_view log);

/// Whether a whole log shows that the program made no CUDA call.
bool checked_nothing(std::string_view log);

/// A message with the number of findings and the first few of them, shortened.
std::string describe_findings(const std::vector<std::string>& findings);

}  // namespace muster::tracing
