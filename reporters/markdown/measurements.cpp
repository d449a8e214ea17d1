#include "reporters/markdown/measurements.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <vector>

#include "core/text/phrases.hpp"
#include "reporters/markdown/text.hpp"
#include "reporters/text/history_text.hpp"
#include "reporters/text/measurement_columns.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"
#include "reporters/text/sweeps.hpp"

namespace muster {
namespace {

using markdown::add_entries;
using markdown::literal;
using Cells = std::vector<std::string>;
using Records = std::vector<const MeasurementRecord*>;

constexpr std::size_t max_rows = 200;
constexpr std::size_t max_columns = 16;

std::string row(const Cells& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string name_cell(const std::string& name) { return literal(printable_line(name, 300)); }

std::string memory_cell(const MeasurementRecord& record) {
  return record.peak_memory > 0 ? bytes_text(static_cast<double>(record.peak_memory)) : "";
}

std::string time_cell(const MeasurementRecord& record) {
  const double bus = record.bus_bytes_per_second();
  return median_text(record) + (bus > 0 ? ", " + bandwidth_text(bus) : "");
}

std::string left_out(std::size_t count, const std::string& noun) {
  if (count == 0) return "";
  return "See measurements.csv for " + counted(static_cast<long long>(count), "more " + noun) +
         ".\n\n";
}

void add_changes(const std::vector<Measured>& all, std::string& page) {
  std::vector<Measured> moved = against_baseline(all);
  const std::size_t compared = moved.size();
  if (compared == 0) return;
  std::erase_if(moved, [](const Measured& entry) { return !has_moved(*entry.record); });
  page += "## Changes in speed\n\n" + std::to_string(moved.size()) + " of " +
          counted(static_cast<long long>(compared), "compared measurement") +
          " changed by more than is allowed.\n\n";
  if (moved.empty()) return;
  const TestTitles titles(all);
  page += row({"Test", "Measurement", "Is", "Change", "Allowed", "Median", "Baseline"}) +
          "|---|---|---|--:|--:|--:|--:|\n";
  const std::size_t shown = add_entries(moved, page, [&](const Measured& entry) {
    const Standing& standing = *entry.record->standing;
    return row({literal(titles.of(entry.test->info.id.name, entry)), name_cell(entry.record->name),
                std::string(name_of(standing.kind)), change_text(standing.change),
                percent_text(standing.allowed), median_text(*entry.record),
                time_text(standing.baseline)});
  });
  page += "\n" + left_out(moved.size() - shown, "change");
}

void add_all(const std::vector<Measured>& all, std::string& page) {
  page += "## Measurements\n\n";
  if (any_shared(all)) page += std::string(shared_warning) + "\n\n";
  std::vector<MeasurementColumn> columns =
      columns_for({all.begin(), all.begin() + std::min<std::ptrdiff_t>(std::ssize(all), max_rows)});
  std::erase_if(columns, [](const MeasurementColumn& column) { return column.is_detail; });
  Cells titles;
  std::string rule = "|";
  for (const MeasurementColumn& column : columns) {
    titles.push_back(literal(column.title));
    rule += column.kind == MeasurementColumn::Kind::figure ? "--:|" : "---|";
  }
  page += row(titles) + rule + "\n";
  const auto row_of = [&](const Measured& entry) {
    Cells cells;
    for (const MeasurementColumn& column : columns)
      cells.push_back(literal(column.cell(entry).text));
    return row(cells);
  };
  const std::size_t shown = add_entries(all, page, row_of, max_rows);
  page += "\n" + left_out(all.size() - shown, "measurement");
}

/// Where several tests fall in one cell, gives the range of their values.
template <typename Value>
std::string cell_of(const Records& records, Value MeasurementRecord::*field,
                    std::string (*text_of)(const MeasurementRecord&)) {
  const auto [least, most] = std::minmax_element(
      records.begin(), records.end(), [&](auto* a, auto* b) { return a->*field < b->*field; });
  if (text_of(**most).empty() || records.size() == 1) return text_of(**most);
  const std::string from = text_of(**least);
  return (from.empty() ? "0" : from) + " to " + text_of(**most) + " in " +
         counted(std::ssize(records), "test");
}

std::string tables_of(const Sweep& sweep) {
  const std::size_t columns = std::min(sweep.series.size(), max_columns);
  Cells names = {sweep.axis.empty() ? "Size" : literal(sweep.axis)};
  std::string rule = "|--:|";
  std::set<double> places;
  bool has_bus = false;
  bool has_memory = false;
  for (std::size_t i = 0; i < columns; ++i) {
    names.push_back(literal(sweep.series[i].name));
    rule += "--:|";
    for (const auto& [place, records] : sweep.series[i].points) {
      places.insert(place);
      for (const MeasurementRecord* record : records) {
        has_bus = has_bus || record->bus_bytes_per_second() > 0;
        has_memory = has_memory || record->peak_memory > 0;
      }
    }
  }
  const auto table = [&](const std::string& caption, auto field, auto text_of) {
    std::string text = caption + ":\n\n" + row(names) + rule + "\n";
    const std::size_t shown =
        add_entries(std::vector(places.begin(), places.end()), text, [&](double place) {
          Cells cells = {sweep.place_text(place)};
          for (std::size_t i = 0; i < columns; ++i) {
            const auto& points = sweep.series[i].points;
            const auto found = points.find(place);
            cells.push_back(found == points.end() ? "" : cell_of(found->second, field, text_of));
          }
          return row(cells);
        });
    return text + "\n" + left_out(places.size() - shown, sweep.axis.empty() ? "size" : "value");
  };
  std::string text =
      "### " + literal(sweep.title) + "\n\n" +
      table(has_bus ? "Median and bus bandwidth" : "Median", &MeasurementRecord::median, time_cell);
  if (has_memory) text += table("Peak memory", &MeasurementRecord::peak_memory, memory_cell);
  return text + left_out(sweep.series.size() - columns, "name");
}

void add_sweeps(const std::vector<Measured>& all, std::string& page) {
  const std::vector<Sweep> sweeps = sweeps_of(all);
  if (sweeps.empty()) return;
  page += "## Sweeps\n\n";
  const std::size_t shown = add_entries(sweeps, page, tables_of);
  page += left_out(sweeps.size() - shown, "sweep");
}

void add_points_left_out(const Report& report, std::string& page) {
  const std::vector<std::string> lines = points_left_out(report);
  if (lines.empty()) return;
  page += "## Not compared with the baseline\n\n";
  const std::size_t shown =
      add_entries(lines, page, [](const std::string& line) { return "- " + literal(line) + "\n"; });
  if (shown < lines.size()) page += "- See result.json for the rest.\n";
  page += "\n";
}

void add_history(const History& history, std::string& page) {
  if (history.measurements.empty()) return;
  page += "## History\n\nOver " + counted(std::ssize(history.commits), "commit") +
          ", which report.html plots. A change is against the same host's commit before.\n\n" +
          row({"Test", "Measurement", "Hardware", "Last commit", "Median", "Change"}) +
          "|---|---|---|---|--:|--:|\n";
  const std::size_t shown = add_entries(by_last_change(history), page, [&](const auto* one) {
    const HistoryPoint& last = one->points.back();
    return row({name_cell(one->key.test), name_cell(one->key.name),
                literal(hardware_text(one->key)),
                literal(commit_text(history.commits.at(last.commit).hash)), time_text(last.median),
                last.change ? change_text(*last.change) : ""});
  });
  page += shown < history.measurements.size() ? "\nSee result.json for the rest.\n\n" : "\n";
}

}  // namespace

std::string measurements_markdown(const Report& report) {
  const std::vector<Measured> all = measurements_of(report);
  std::string page;
  add_changes(all, page);
  add_points_left_out(report, page);
  add_history(report.history, page);
  if (all.empty()) return page;
  add_all(all, page);
  add_sweeps(all, page);
  return page;
}

}  // namespace muster
