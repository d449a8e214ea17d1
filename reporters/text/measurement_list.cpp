#include "reporters/text/measurement_list.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <set>
#include <tuple>

#include "reporters/text/measurement_text.hpp"
#include "reporters/text/overview.hpp"
#include "reporters/text/printable.hpp"

namespace muster {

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

std::vector<std::string> axis_names(const std::vector<Measured>& all) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Measured& entry : all) {
    for (const auto& [axis, value] : PointName::of(entry.record->name).point) {
      if (seen.insert(axis).second) names.push_back(axis);
    }
  }
  return names;
}

std::string value_on(const std::string& axis, const MeasurementRecord& record) {
  for (const auto& [name, value] : PointName::of(record.name).point) {
    if (name == axis) return value;
  }
  return "";
}

bool any_shared(const std::vector<Measured>& all) {
  return std::any_of(all.begin(), all.end(),
                     [](const Measured& entry) { return entry.record->shared; });
}

std::vector<std::string> points_left_out(const Report& report) {
  std::vector<std::string> lines;
  for (const CaseResult& result : report.cases) {
    if (!result.info.baseline_left_out.empty() && result.info.id.repeat == 0)
      lines.push_back(left_out_text(result.info));
  }
  return lines;
}

TestTitles::TestTitles(const std::vector<Measured>& all) {
  for (const auto& [test, record] : all) {
    const Measured& first = all.front();
    binaries_differ = binaries_differ || test->info.id.binary != first.test->info.id.binary;
    gpus_differ = gpus_differ || record->gpu != first.record->gpu;
    commits_differ = commits_differ || test->info.commit != first.test->info.commit;
  }
}

std::string TestTitles::of(const std::string& subject, const Measured& entry) const {
  constexpr std::size_t max_bytes = 300;
  const CaseInfo& info = entry.test->info;
  std::string setting = size_of(info.id);
  const auto add = [&](bool differs, const std::string& part) {
    if (differs && !part.empty()) setting += ", " + printable_line(part, max_bytes);
  };
  add(binaries_differ, info.id.binary);
  add(gpus_differ, entry.record->gpu);
  add(commits_differ, commit_text(info.commit));
  return printable_line(subject, max_bytes) + " (" + setting + ")";
}

}  // namespace muster
