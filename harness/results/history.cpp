#include "harness/results/history.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <set>
#include <tuple>

#include "core/stats/summary.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

std::int64_t seconds_at_start(const Manifest& manifest) {
  std::tm parts{};
  const bool known = ::strptime(manifest.started.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) != nullptr;
  return known ? ::timegm(&parts) : 0;
}

std::set<std::string> hosts_of_case(const CaseResult& result, const Manifest& manifest) {
  std::set<std::string> hosts;
  for (const auto& share : result.ranks) {
    if (share && !share->host.empty()) hosts.insert(share->host);
  }
  return hosts.empty() ? std::set{manifest.host} : hosts;
}

HistoryPoint pooled_point(const std::vector<HistoryPoint>& runs) {
  HistoryPoint point = runs.front();
  std::vector<double> medians;
  for (const HistoryPoint& run : runs) {
    medians.push_back(run.median);
    point.low = std::min(point.low, run.low);
    point.high = std::max(point.high, run.high);
    point.failed = point.failed || run.failed;
  }
  point.median = stats::summarise(medians).median;
  point.runs = static_cast<int>(runs.size());
  return point;
}

void add_changes_by_host(std::vector<HistoryPoint>& points) {
  std::map<std::string, double> before;
  for (HistoryPoint& point : points) {
    double& earlier = before[point.host];
    if (earlier > 0) point.change = point.median / earlier - 1;
    earlier = point.median;
  }
}

}  // namespace

void HistoryBuilder::add(const Report& run) {
  const Manifest& manifest = run.manifest;
  const bool is_profiled = manifest.command.size() > 1 && manifest.command[1] == "profile";
  if (manifest.commit.empty() || is_profiled) return;
  const std::pair started(seconds_at_start(manifest), manifest.started_nanoseconds);
  for (const CaseResult& result : run.cases) {
    if (result.measurements().empty()) continue;
    Times& times = commits_.try_emplace(manifest.commit, Times{0, started}).first->second;
    times.committed = std::max(times.committed, manifest.committed);
    times.first_run = std::min(times.first_run, started);
    const CaseId& id = result.info.id;
    const std::set<std::string> hosts = hosts_of_case(result, manifest);
    const std::string host = join({hosts.begin(), hosts.end()}, ", ");
    for (const MeasurementRecord& record : result.measurements()) {
      if (!std::isfinite(record.median) || record.median <= 0) continue;
      const HistoryKey key{
          id.binary,   id.name,    record.name,      id.world_size, static_cast<int>(hosts.size()),
          record.mode, record.gpu, record.processor, record.shared};
      taken_[key][{manifest.commit, host}].push_back({.host = host,
                                                      .median = record.median,
                                                      .low = record.low,
                                                      .high = record.high,
                                                      .failed = is_bad(result.outcome)});
    }
  }
}

History HistoryBuilder::finish() const {
  // A rebase gives several commits the same second.
  std::set<std::tuple<std::int64_t, decltype(Times::first_run), std::string>> in_order;
  for (const auto& [hash, times] : commits_) {
    in_order.emplace(times.committed != 0 ? times.committed : times.first_run.first,
                     times.first_run, hash);
  }
  History history;
  std::map<std::string, std::size_t> places;
  for (const auto& [time, first_run, hash] : in_order) {
    places[hash] = history.commits.size();
    history.commits.push_back({hash, time});
  }
  for (const auto& [key, taken] : taken_) {
    std::vector<HistoryPoint> points;
    for (const auto& [where, runs] : taken)
      points.emplace_back(pooled_point(runs)).commit = places.at(where.first);
    std::sort(points.begin(), points.end(), [](const HistoryPoint& a, const HistoryPoint& b) {
      return std::tie(a.commit, a.host) < std::tie(b.commit, b.host);
    });
    if (points.front().commit == points.back().commit) continue;
    add_changes_by_host(points);
    history.measurements.push_back({key, std::move(points)});
  }
  return history.measurements.empty() ? History{} : history;
}

}  // namespace muster
