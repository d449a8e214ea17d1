#include "reporters/text/measurement_columns.hpp"

#include <algorithm>
#include <cstddef>

#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using ColumnKind = MeasurementColumn::Kind;
using Columns = std::vector<MeasurementColumn>;
using OfRecord = const MeasurementRecord&;

/// With more axes than this, points stay in the names.
constexpr std::size_t max_axis_columns = 24;

MeasurementCell text_cell(const std::string& text) { return {printable_line(text, 300)}; }

MeasurementCell known_cell(double value, std::string (*text_of)(double)) {
  return value > 0 ? MeasurementCell{text_of(value), value} : MeasurementCell{};
}

void add_identity_columns(const std::vector<Measured>& all, Columns& columns) {
  const auto add = [&](const std::string& title, ColumnKind kind, const auto& cell) {
    columns.push_back({title, kind, cell});
  };
  const TestTitles titles(all);
  std::vector<std::string> axes = axis_names(all);
  if (axes.size() > max_axis_columns) axes.clear();
  add("Test", ColumnKind::name, [](const Measured& m) { return text_cell(m.test->info.id.name); });
  add("Measurement", ColumnKind::name, [has_axes = !axes.empty()](const Measured& m) {
    return text_cell(has_axes ? PointName::of(m.record->name).label : m.record->name);
  });
  for (const std::string& axis : axes) {
    add(axis, ColumnKind::figure, [axis](const Measured& m) {
      const std::string value = value_on(axis, *m.record);
      return MeasurementCell{value, parse_number<double>(value)};
    });
  }
  if (titles.binaries_differ) {
    add("Binary", ColumnKind::name,
        [](const Measured& m) { return text_cell(m.test->info.id.binary); });
  }
  if (titles.commits_differ) {
    add("Commit", ColumnKind::word,
        [](const Measured& m) { return text_cell(commit_text(m.test->info.commit)); });
  }
  if (titles.gpus_differ)
    add("GPU", ColumnKind::word, [](const Measured& m) { return text_cell(m.record->gpu); });
  add("Ranks", ColumnKind::figure,
      [](const Measured& m) { return known_cell(m.test->info.id.world_size, decimal); });
  add("Repeat", ColumnKind::figure,
      [](const Measured& m) { return known_cell(m.test->info.id.repeat, decimal); });
}

MeasurementCell speedup_cell(OfRecord record) {
  if (!record.pairing) return {};
  const std::optional<double>& speedup = record.pairing->speedup;
  return {speedup ? ratio_text(*speedup) : "inconclusive", speedup};
}

MeasurementCell change_cell(OfRecord record) {
  if (!record.standing) return {};
  const Standing& standing = *record.standing;
  if (standing.kind == Standing::Kind::no_baseline) return {"no baseline"};
  return {change_text(standing.change), standing.change};
}

MeasurementCell change_interval_cell(OfRecord record) {
  const Standing standing = record.standing.value_or(Standing{});
  if (!standing.low || !standing.high) return {};
  return {change_text(*standing.low) + " to " + change_text(*standing.high),
          *standing.high - *standing.low};
}

MeasurementCell remarks_cell(const Measured& entry) {
  std::vector<std::string> parts;
  if (is_bad(entry.test->outcome)) parts.push_back("test " + in_words(entry.test->outcome));
  if (has_moved(*entry.record)) parts.emplace_back(name_of(entry.record->standing->kind));
  if (entry.record->standing && entry.record->standing->uncertain) parts.emplace_back("uncertain");
  if (entry.record->standing && entry.record->standing->of_mean) parts.emplace_back("by the mean");
  MeasurementRecord uncompared = *entry.record;
  uncompared.pairing.reset();
  uncompared.standing.reset();
  if (std::string rest = remarks_text(uncompared); !rest.empty()) parts.push_back(std::move(rest));
  return {join(parts, ", ")};
}

void add_figure_columns(Columns& columns) {
  const auto add = [&](const char* title, MeasurementCell (*cell)(OfRecord),
                       ColumnKind kind = ColumnKind::figure) {
    columns.push_back({title, kind, [cell](const Measured& m) { return cell(*m.record); }});
  };
  const auto add_detail = [&](auto... column) {
    add(column...);
    columns.back().is_detail = true;
  };
  add("Median", [](OfRecord r) { return MeasurementCell{median_text(r), r.median}; });
  add("95% interval", [](OfRecord r) {
    return MeasurementCell{time_text(r.low) + " to " + time_text(r.high),
                           (r.high - r.low) / r.median};
  });
  add("Change", change_cell);
  add("Its 95% interval", change_interval_cell);
  // At the far end of so wide a table, a warning would be out of sight.
  columns.push_back({"Remarks", ColumnKind::name, remarks_cell});
  add("Speed-up", speedup_cell);
  add(
      "Over",
      [](OfRecord r) { return text_cell(r.pairing ? PointName::of(r.pairing->other).label : ""); },
      ColumnKind::name);
  add("Bandwidth", [](OfRecord r) { return known_cell(r.bytes_per_second(), bandwidth_text); });
  add("Of peak bandwidth",
      [](OfRecord r) { return known_cell(r.share_of_peak_bandwidth(), percent_text); });
  add("Bus bandwidth",
      [](OfRecord r) { return known_cell(r.bus_bytes_per_second(), bandwidth_text); });
  add("Arithmetic", [](OfRecord r) { return known_cell(r.flops_per_second(), arithmetic_text); });
  add("Of peak arithmetic",
      [](OfRecord r) { return known_cell(r.share_of_peak_flops(), percent_text); });
  add("Peak memory",
      [](OfRecord r) { return known_cell(static_cast<double>(r.peak_memory), bytes_text); });
  add("P95", [](OfRecord r) { return MeasurementCell{time_text(r.p95), r.p95}; });
  add_detail("Spread", [](OfRecord r) {
    return MeasurementCell{percent_text(r.spread), r.spread};
  });
  add_detail("Samples", [](OfRecord r) { return known_cell(r.samples, decimal); });
  add_detail("Bytes", [](OfRecord r) { return known_cell(r.bytes, bytes_text); });
  add_detail(
      "Mode", [](OfRecord r) { return text_cell(r.mode); }, ColumnKind::word);
}

}  // namespace

std::vector<MeasurementColumn> columns_for(const std::vector<Measured>& all) {
  Columns columns;
  add_identity_columns(all, columns);
  add_figure_columns(columns);
  std::erase_if(columns, [&](const MeasurementColumn& column) {
    return std::all_of(all.begin(), all.end(),
                       [&](const Measured& entry) { return column.cell(entry).text.empty(); });
  });
  return columns;
}

}  // namespace muster
