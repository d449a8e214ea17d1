#include "reporters/text/measurement_list.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <tuple>

#include "reporters/text/measurement_text.hpp"
#include "reporters/text/overview.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

constexpr std::size_t max_label_bytes = 300;

std::string title_of(const CaseInfo& info) {
  const std::string& suite = info.suite.empty() ? info.id.binary : info.suite;
  return printable_line(suite, max_label_bytes) + " (" + size_of(info.id) + ")";
}

}  // namespace

std::vector<Measured> measurements_of(const Report& report) {
  std::vector<Measured> all;
  for (const CaseResult& test : report.cases) {
    for (const MeasurementRecord& record : test.measurements()) all.push_back({&test, &record});
  }
  return all;
}

std::vector<Measured> against_baseline(const std::vector<Measured>& all) {
  std::multimap<std::tuple<bool, bool, double>, Measured> ranked;
  for (const Measured& entry : all) {
    const std::optional<Standing>& standing = entry.record->standing;
    if (!standing || standing->kind == Standing::Kind::no_baseline) continue;
    const double size = std::isnan(standing->change) ? 0 : std::abs(standing->change);
    ranked.emplace(
        std::tuple(standing->kind != Standing::Kind::slower, !has_moved(*entry.record), -size),
        entry);
  }
  std::vector<Measured> ordered;
  ordered.reserve(ranked.size());
  for (const auto& [rank, entry] : ranked) ordered.push_back(entry);
  return ordered;
}

std::vector<Sweep> sweeps_of(const std::vector<Measured>& all) {
  std::vector<Sweep> sweeps;
  std::map<std::tuple<std::string, std::string, int, int>, std::size_t> sweep_places;
  std::map<std::pair<std::size_t, std::string>, std::size_t> series_places;
  for (const auto& [test, record] : all) {
    if (!std::isfinite(record->bytes) || record->bytes <= 0) continue;
    const CaseId& id = test->info.id;
    const auto [sweep, is_new_sweep] = sweep_places.try_emplace(
        {id.binary, test->info.suite, id.world_size, id.repeat}, sweeps.size());
    if (is_new_sweep) sweeps.push_back({title_of(test->info)});
    std::vector<Series>& series = sweeps[sweep->second].series;
    const auto [place, is_new] =
        series_places.try_emplace({sweep->second, record->name}, series.size());
    if (is_new) series.push_back({printable_line(record->name, max_label_bytes)});
    series[place->second].by_bytes[record->bytes].push_back(record);
  }
  for (Sweep& sweep : sweeps) {
    std::erase_if(sweep.series, [](const Series& series) { return series.by_bytes.size() < 2; });
  }
  std::erase_if(sweeps, [](const Sweep& sweep) { return sweep.series.empty(); });
  return sweeps;
}

bool any_shared(const std::vector<Measured>& all) {
  return std::any_of(all.begin(), all.end(),
                     [](const Measured& entry) { return entry.record->shared; });
}

}  // namespace muster
