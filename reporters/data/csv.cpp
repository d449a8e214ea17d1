#include "reporters/data/csv.hpp"

#include <cmath>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "reporters/text/measurement_list.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using Row = std::vector<std::pair<std::string, std::string>>;

std::string number(double value) { return std::isfinite(value) ? decimal(value) : ""; }

std::string if_known(double value) { return value > 0 ? number(value) : ""; }

std::string flag(bool value) { return value ? "true" : "false"; }

/// A negative number must stay one.
std::string axis_cell(const std::string& value) {
  return value.empty() || parse_number<double>(value) ? value : csv_text(value);
}

Row row_of(const CaseResult& test, const MeasurementRecord& record) {
  const Pairing pairing = record.pairing.value_or(Pairing{});
  const Standing standing = record.standing.value_or(Standing{});
  const bool compared = standing.kind != Standing::Kind::no_baseline;
  return {{"format", std::to_string(csv_format)},
          {"binary", csv_text(test.info.id.binary)},
          {"test", csv_text(test.info.id.name)},
          {"world_size", std::to_string(test.info.id.world_size)},
          {"repeat", std::to_string(test.info.id.repeat)},
          {"outcome", std::string(name_of(test.outcome))},
          {"name", csv_text(record.name)},
          {"mode", csv_text(record.mode)},
          {"gpu", csv_text(record.gpu)},
          {"shared", flag(record.shared)},
          {"samples", std::to_string(record.samples)},
          {"median", number(record.median)},
          {"low", number(record.low)},
          {"high", number(record.high)},
          {"p95", number(record.p95)},
          {"spread", number(record.spread)},
          {"bytes", if_known(record.bytes)},
          {"flops", if_known(record.flops)},
          {"bytes_per_second", if_known(record.bytes_per_second())},
          {"bus_bytes_per_second", if_known(record.bus_bytes_per_second())},
          {"flops_per_second", if_known(record.flops_per_second())},
          {"share_of_peak_bandwidth", if_known(record.share_of_peak_bandwidth())},
          {"share_of_peak_flops", if_known(record.share_of_peak_flops())},
          {"peak_memory", record.peak_memory > 0 ? std::to_string(record.peak_memory) : ""},
          {"straggler", record.straggler ? std::to_string(*record.straggler) : ""},
          {"throttled", std::to_string(record.throttled)},
          {"includes_launch", flag(record.includes_launch)},
          {"paired_with", record.pairing ? csv_text(pairing.other) : ""},
          {"speedup", pairing.speedup ? number(*pairing.speedup) : ""},
          {"speedup_low", if_known(pairing.low)},
          {"speedup_high", if_known(pairing.high)},
          {"standing", record.standing ? std::string(name_of(standing.kind)) : ""},
          {"baseline", compared ? number(standing.baseline) : ""},
          {"change", compared ? number(standing.change) : ""},
          {"allowed", compared ? number(standing.allowed) : ""},
          {"change_low", standing.low ? number(*standing.low) : ""},
          {"change_high", standing.high ? number(*standing.high) : ""},
          {"uncertain", compared ? flag(standing.uncertain) : ""}};
}

}  // namespace

// A spreadsheet reads a cell that starts with =, +, - or @ as a formula, even in quotes or after
// blanks. Some also start a new cell at a semicolon.
std::string csv_text(std::string_view bytes) {
  std::string cell = "\"";
  bool at_start = true;
  for (const char c : printable_line(bytes)) {
    if (at_start && std::string_view("=+-@").find(c) != std::string_view::npos) cell += '\'';
    if (c == '"') cell += '"';
    cell += c;
    at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
  }
  return cell + "\"";
}

std::string measurements_csv(const Report& report) {
  std::string table;
  const auto add_line = [&](const Row& row, auto part) {
    for (const auto& cell : row)
      table.append(cell.*part).append(&cell == &row.back() ? "\r\n" : ",");
  };
  const std::vector<Measured> all = measurements_of(report);
  const std::vector<std::string> axes = axis_names(all);
  for (const auto& [test, record] : all) {
    Row row = row_of(*test, *record);
    row.emplace_back("commit", csv_text(test->info.commit));
    const AxisValues point = PointName::of(record->name).point;
    std::map<std::string, std::string> values(point.begin(), point.end());
    for (const std::string& axis : axes) row.emplace_back("axis." + axis, axis_cell(values[axis]));
    if (table.empty()) add_line(row, &Row::value_type::first);
    add_line(row, &Row::value_type::second);
  }
  return table;
}

}  // namespace muster
