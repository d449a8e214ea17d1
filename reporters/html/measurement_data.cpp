#include "reporters/html/measurement_data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <tuple>
#include <utility>

#include "core/text/phrases.hpp"
#include "reporters/data/json_text.hpp"
#include "reporters/text/history_text.hpp"
#include "reporters/text/measurement_columns.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"
#include "reporters/text/sweeps.hpp"

// JSON writes NaN and infinity as null, which the scripts leave undrawn.

namespace muster::html {
namespace {

using Json = nlohmann::ordered_json;

std::string short_line(const std::string& text) { return printable_line(text, 300); }

Json table_data(const std::vector<Measured>& all) {
  constexpr std::array kinds = {"name", "word", "figure"};
  const std::vector<MeasurementColumn> columns = columns_for(all);
  Json heads = Json::array();
  for (const MeasurementColumn& column : columns)
    heads.push_back({{"title", column.title}, {"kind", kinds.at(static_cast<int>(column.kind))}});
  Json rows = Json::array();
  for (const Measured& entry : all) {
    Json& row = rows.emplace_back(Json::array());
    for (const MeasurementColumn& column : columns) {
      const auto [text, value] = column.cell(entry);
      row.push_back(value ? Json::array({text, *value}) : Json::array({text}));
    }
  }
  return {{"columns", std::move(heads)}, {"rows", std::move(rows)}};
}

std::string ratio_interval_text(double low, double high) {
  return high > 0 ? ratio_text(low) + " to " + ratio_text(high) : "";
}

/// A stored baseline gives no interval of the ratio, so the run's own spread stands in for one.
std::pair<double, double> ratio_bounds(const MeasurementRecord& record) {
  const Standing& standing = *record.standing;
  if (standing.low && standing.high) return {1 + *standing.low, 1 + *standing.high};
  double low = record.low;
  double high = record.high;
  for (const double median : record.process_medians) {
    low = std::min(low, median);
    high = std::max(high, median);
  }
  return {low / standing.baseline, high / standing.baseline};
}

Json standing_data(const std::vector<Measured>& all, const TestTitles& titles) {
  Json rows = Json::array();
  for (const Measured& entry : against_baseline(all)) {
    const MeasurementRecord& record = *entry.record;
    const Standing& standing = *record.standing;
    const auto [low, high] = ratio_bounds(record);
    rows.push_back({{"name", short_line(record.name)},
                    {"test", titles.of(entry.test->info.id.name, entry)},
                    {"kind", name_of(standing.kind)},
                    {"ratio", 1 + standing.change},
                    {"low", low},
                    {"high", high},
                    {"allowed", standing.allowed},
                    {"paired", standing.low.has_value()},
                    {"figure", ratio_text(1 + standing.change)},
                    {"interval", ratio_interval_text(low, high)},
                    {"words", median_text(record) + ", " + standing_text(standing)}});
  }
  return rows;
}

Json pairing_data(const std::vector<Measured>& all, const TestTitles& titles) {
  Json rows = Json::array();
  for (const Measured& entry : all) {
    const MeasurementRecord& record = *entry.record;
    if (!record.pairing) continue;
    const Pairing& pairing = *record.pairing;
    const char* kind = !pairing.speedup   ? "unchanged"
                       : pairing.low > 1  ? "faster"
                       : pairing.high < 1 ? "slower"
                                          : "unchanged";
    rows.push_back({{"name", short_line(record.name)},
                    {"test", titles.of(entry.test->info.id.name, entry)},
                    {"kind", kind},
                    {"ratio", or_null(pairing.speedup)},
                    {"low", pairing.low},
                    {"high", pairing.high},
                    {"figure", pairing.speedup ? ratio_text(*pairing.speedup) : "inconclusive"},
                    {"interval", ratio_interval_text(pairing.low, pairing.high)},
                    {"words", median_text(record) + ", against " + short_line(pairing.other)}});
  }
  return rows;
}

Json sweep_data(const Sweep& sweep) {
  Json all_series = Json::array();
  for (const Series& series : sweep.series) {
    Json points = Json::array();
    for (const auto& [place, records] : series.points) {
      for (const MeasurementRecord* record : records) {
        points.push_back({{"x", place},
                          {"median", record->median},
                          {"low", record->low},
                          {"high", record->high},
                          {"rate", record->bytes_per_second()},
                          {"bus", record->bus_bytes_per_second()},
                          {"flops", record->flops_per_second()},
                          {"shared", record->shared},
                          {"title", (sweep.axis.empty() ? sweep.place_text(place) + ", " : "") +
                                        measurement_line(*record)}});
      }
    }
    all_series.push_back(
        {{"name", series.name}, {"joined", series.is_curve()}, {"points", std::move(points)}});
  }
  return {{"title", sweep.title}, {"axis", sweep.axis}, {"series", std::move(all_series)}};
}

bool has_roof(const MeasurementRecord& record) {
  const std::array figures = {record.median, record.bytes, record.flops,
                              record.peak_bytes_per_second, record.peak_flops_per_second};
  return std::all_of(figures.begin(), figures.end(),
                     [](double figure) { return std::isfinite(figure) && figure > 0; });
}

/// One for each GPU and pair of peaks, since the peak arithmetic depends on the precision.
Json roofline_data(const std::vector<Measured>& all, const TestTitles& titles) {
  std::map<std::tuple<std::string, double, double>, Json> by_roof;
  for (const Measured& entry : all) {
    const MeasurementRecord& record = *entry.record;
    if (!has_roof(record)) continue;
    const std::string test = titles.of(entry.test->info.id.name, entry);
    by_roof[{record.gpu, record.peak_bytes_per_second, record.peak_flops_per_second}].push_back(
        {{"x", record.flops / record.bytes},
         {"y", record.flops_per_second()},
         {"test", test},
         {"name", short_line(record.name)},
         {"title", test + "\n" + measurement_line(record)}});
  }
  Json roofs = Json::array();
  for (auto& [roof, points] : by_roof) {
    const auto& [gpu, bandwidth, arithmetic] = roof;
    roofs.push_back({{"title", short_line(gpu) + ": peaks of " + bandwidth_text(bandwidth) +
                                   " and " + arithmetic_text(arithmetic)},
                     {"bandwidth", bandwidth},
                     {"arithmetic", arithmetic},
                     {"points", std::move(points)}});
  }
  return roofs;
}

Json history_data(const History& history) {
  Json commits = Json::array();
  for (const Commit& commit : history.commits)
    commits.push_back({{"hash", commit_text(commit.hash)}, {"time", time_of(commit)}});
  Json plots = Json::array();
  for (const MeasurementHistory* one : by_last_change(history)) {
    // There may be many, so history.js names the fields.
    Json points = Json::array();
    for (const HistoryPoint& point : one->points) {
      points.push_back({point.commit, short_line(point.host), point.median, point.low, point.high,
                        point.runs, point.failed, point.change ? change_text(*point.change) : ""});
    }
    const HistoryKey& key = one->key;
    plots.push_back(
        {{"name", short_line(key.name)},
         {"test", short_line(key.binary.empty() ? key.test : key.test + " of " + key.binary)},
         {"hardware", hardware_text(key)},
         {"points", std::move(points)}});
  }
  return {{"commits", std::move(commits)}, {"plots", std::move(plots)}};
}

}  // namespace

Json measurement_data(const Report& report) {
  const std::vector<Measured> all = measurements_of(report);
  const TestTitles titles(all);
  Json sweeps = Json::array();
  for (const Sweep& sweep : sweeps_of(all)) sweeps.push_back(sweep_data(sweep));
  return {{"sharedMark", shared_mark},
          {"table", table_data(all)},
          {"standings", standing_data(all, titles)},
          {"pairings", pairing_data(all, titles)},
          {"sweeps", std::move(sweeps)},
          {"rooflines", roofline_data(all, titles)},
          {"history", history_data(report.history)}};
}

}  // namespace muster::html
