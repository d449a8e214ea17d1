#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"
#include "reporters/html/log_excerpt.hpp"

namespace muster::html {

/// The text of report.html. All but the grid, the drawing and the plots is plain HTML, since CI
/// servers often block scripts. `tables` is the HTML of a profile's summary.
std::string page(const Report& report, const std::vector<LogExcerpt>& logs,
                 const std::string& tables = {});

}  // namespace muster::html
