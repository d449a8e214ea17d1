#include "harness/profile/ncu_metrics.hpp"

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <cmath>

#include "core/model/error.hpp"
#include "core/stats/summary.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"

namespace muster::profile {
namespace {

using Cells = std::vector<std::string>;

Cells cells_of(const std::string& line) {
  using Separator = boost::escaped_list_separator<char>;
  const boost::tokenizer<Separator> cells(line, Separator("", ",", "\""));
  return {cells.begin(), cells.end()};
}

/// ncu is run in the C locale, where it may still set thousands apart with commas.
double number_in(std::string text) {
  std::erase(text, ',');
  return parse_number<double>(text).value_or(NAN);
}

}  // namespace

std::vector<ProfiledLaunch> read_ncu_csv(const std::string& text) {
  Cells heading;
  std::vector<ProfiledLaunch> launches;
  for (const std::string& line : split(text, '\n')) {
    if (!line.starts_with('"')) continue;  // ncu's own messages
    const Cells cells = cells_of(std::string(trim(line)));
    if (heading.empty()) heading = cells;
    if (cells.size() != heading.size()) throw UsageError("a row does not fit its heading");
    const auto cell = [&](const char* name) {
      const auto found = std::find(heading.begin(), heading.end(), name);
      return found == heading.end() ? "" : cells[found - heading.begin()];
    };
    if (cells == heading || cell("Kernel Name").empty()) continue;  // or the row of units
    ProfiledLaunch& launch = launches.emplace_back(
        ProfiledLaunch{cell("Kernel Name") + " " + cell("Grid Size") + "x" + cell("Block Size")});
    for (std::size_t i = 0; i < key_metrics.size(); ++i)
      launch.values[i] = number_in(cell(key_metrics[i].name)) * key_metrics[i].scale;
  }
  if (launches.empty()) throw UsageError("it lists no kernel");
  return launches;
}

Table metrics_table(const std::map<int, std::vector<ProfiledLaunch>>& by_rank) {
  Table table{"metrics",
              "Key metrics by rank",
              "Medians over the profiled launches. ncu-ui opens the reports in captures/.",
              {{"kernel"}, {"metric"}}};
  std::vector<std::string> kernels;
  for (const auto& [rank, launches] : by_rank) {
    table.columns.push_back({"rank_" + std::to_string(rank), Table::Unit::number});
    for (const ProfiledLaunch& launch : launches) {
      if (std::count(kernels.begin(), kernels.end(), launch.kernel) == 0)
        kernels.push_back(launch.kernel);
    }
  }
  for (const std::string& kernel : kernels) {
    auto& counts = table.rows.emplace_back(std::vector<Table::Cell>{kernel, "launches"});
    for (const auto& [rank, launches] : by_rank) {
      counts.push_back(
          number_cell(std::count_if(launches.begin(), launches.end(),
                                    [&](const auto& one) { return one.kernel == kernel; })));
    }
    for (std::size_t i = 0; i < key_metrics.size(); ++i) {
      std::vector<Table::Cell> row = {kernel, key_metrics[i].label};
      bool any = false;
      for (const auto& [rank, launches] : by_rank) {
        std::vector<double> values;
        for (const ProfiledLaunch& one : launches) {
          if (one.kernel == kernel && !std::isnan(one.values[i])) values.push_back(one.values[i]);
        }
        any = any || !values.empty();
        row.emplace_back(values.empty() ? NAN : stats::summarise(values).median);
      }
      if (any) table.rows.push_back(std::move(row));
    }
  }
  return table;
}

}  // namespace muster::profile
