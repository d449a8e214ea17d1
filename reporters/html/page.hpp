#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/report.hpp"
#include "reporters/data/table.hpp"

namespace muster::html {

struct LogExcerpt {
  int rank = 0;
  std::uintmax_t size = 0;  ///< of the whole file
  std::string text;         ///< printable, with a marker where a part is left out
};

/// The text of report.html. All but the grid, the drawing and the plots is plain HTML, since CI
/// servers often block scripts.
std::string page(const Report& report, const std::vector<LogExcerpt>& logs,
                 const std::vector<Table>& tables = {});

}  // namespace muster::html
