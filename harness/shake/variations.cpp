#include "harness/shake/variations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text/phrases.hpp"

namespace muster::shake {
namespace {

/// A delay that is captured comes again at each launch of its graph.
double most_delays(const Variation& variation, const Report& report) {
  const std::vector<std::int32_t>& streams = report.streams;
  const double queued = variation.kind == Kind::ranks
                            ? std::accumulate(streams.begin(), streams.end(), 0.0)
                        : variation.stream <= std::ssize(streams) ? streams[variation.stream - 1]
                                                                  : 0;
  return queued + std::min<double>(queued, report.captured) * report.graph_launches;
}

double most_delays(const Variation& variation, const Reports& reports) {
  double most = 0;
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    if (variation.ranks.contains(rank))
      most = std::max(most, most_delays(variation, reports[rank]));
  }
  return most;
}

/// In whole milliseconds, which keeps tokens short.
Variation with_delay(Variation variation, const Reports& reports, Duration took) {
  constexpr double least_total = 100;
  constexpr double longest = 10;
  const double total = std::max(least_total, 1000 * took.count());
  const double each =
      std::clamp(total / std::max(most_delays(variation, reports), 1.0), 1.0, longest);
  variation.delay_microseconds = 1000 * static_cast<int>(std::lround(each));
  return variation;
}

/// A kernel's time is at most the whole test's. Half the room doubles it, and the larger shared
/// memory displaces the L1 cache, without which a load takes about ten times as long.
Variation with_patience(Variation variation, Duration took) {
  constexpr double most_slowdown = 30;
  const double patience = 1e6 * std::ceil(1 + most_slowdown * took.count());
  variation.delay_microseconds =
      static_cast<int>(std::min<double>(patience, longest_delay_microseconds));
  return variation;
}

}  // namespace

void merge_into(Report& sum, Report more) {
  sum.streams.resize(std::max(sum.streams.size(), more.streams.size()));
  for (std::size_t at = 0; at < more.streams.size(); ++at)
    sum.streams[at] = std::max(sum.streams[at], more.streams[at]);
  for (const auto count : {&Report::captured, &Report::graph_launches, &Report::allocations,
                           &Report::items, &Report::applied, &Report::unfenced})
    sum.*count = std::max(sum.*count, more.*count);
  sum.shared_sizes.insert(sum.shared_sizes.end(), more.shared_sizes.begin(),
                          more.shared_sizes.end());
  sum.has_peer_access = sum.has_peer_access || more.has_peer_access;
  sum.has_device_graph = sum.has_device_graph || more.has_device_graph;
  sum.has_small_grid = sum.has_small_grid || more.has_small_grid;
  sum.is_spoiled = sum.is_spoiled || more.is_spoiled;
  if (sum.obstacle.empty()) sum.obstacle = std::move(more.obstacle);
  if (sum.operations.size() < more.operations.size()) sum.operations = std::move(more.operations);
}

bool has_used_a_gpu(const Reports& reports) {
  return std::any_of(reports.begin(), reports.end(),
                     [](const Report& one) { return !one.streams.empty(); });
}

int count_of_streams(const Reports& reports) {
  std::size_t most = 0;
  for (const Report& report : reports) most = std::max(most, report.streams.size());
  return static_cast<int>(most);
}

int most_of(const Reports& reports, std::int32_t Report::*count, const Range& ranks) {
  int most = 0;
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    if (ranks.contains(rank)) most = std::max(most, reports[rank].*count);
  }
  return most;
}

std::vector<Variation> memory_variations(const Settings& settings, const Reports& reports) {
  const bool allocates = std::any_of(reports.begin(), reports.end(),
                                     [](const Report& one) { return one.allocations > 0; });
  std::vector<Variation> all;
  for (const Kind kind : {Kind::memory, Kind::bounds_end, Kind::bounds_start}) {
    if (settings.kinds.contains(kind) && (allocates || kind == Kind::memory)) all.push_back({kind});
  }
  return all;
}

std::vector<Variation> block_variations(const Settings& settings, const Reports& reports,
                                        Duration took) {
  if (!settings.kinds.contains(Kind::blocks) ||
      std::ranges::none_of(reports, &Report::has_small_grid))
    return {};
  return {with_patience({Kind::blocks}, took)};
}

std::vector<Variation> delay_variations(const Settings& settings, const Reports& reports,
                                        Duration took) {
  const int streams = count_of_streams(reports);
  std::vector<Variation> all;
  // In turns, so that a small budget tries some of each.
  for (int turn = 0; turn < std::max(streams, static_cast<int>(reports.size())); ++turn) {
    if (settings.kinds.contains(Kind::streams) && turn < streams)
      all.push_back(with_delay({.kind = Kind::streams, .stream = turn + 1}, reports, took));
    if (settings.kinds.contains(Kind::ranks) && reports.size() > 1 && turn < std::ssize(reports) &&
        !reports[turn].streams.empty())
      all.push_back(with_delay({Kind::ranks, {turn, turn}}, reports, took));
  }
  return all;
}

std::vector<Variation> later_delay_variations(const Settings& settings, const Reports& reports,
                                              Duration took, int count) {
  Report most;
  for (const Report& report : reports) merge_into(most, report);
  std::vector<Variation> all;
  if (!settings.spends_budget || !settings.kinds.contains(Kind::streams) || most.streams.empty())
    return all;
  const int longest = *std::max_element(most.streams.begin(), most.streams.end());
  for (int first = 2; first <= longest; ++first) {
    for (int stream = 1; stream <= std::ssize(most.streams); ++stream) {
      if (std::ssize(all) >= count) return all;
      if (first <= most.streams[stream - 1])
        all.push_back(
            with_delay({.kind = Kind::streams, .stream = stream, .items = {first}}, reports, took));
    }
  }
  return all;
}

Variation lengthened(Variation variation) {
  variation.delay_microseconds =
      10 * std::min(variation.delay_microseconds, longest_delay_microseconds / 10);
  return variation;
}

std::vector<Variation> tries_of_replay(const Variation& replay, Duration took) {
  // Another process can get the GPU just before a kernel, and wipe the NaN in shared memory.
  if (replay.kind == Kind::memory) return {replay, replay, replay};
  // Other work on the GPU can hold the rest of the test back for longer than the delay.
  if (replay.delays()) return {replay, lengthened(replay)};
  const bool lacks_patience =
      replay.kind == Kind::blocks && replay.delay_microseconds == Variation{}.delay_microseconds;
  return {lacks_patience ? with_patience(replay, took) : replay};
}

Duration added_time(const Variation& variation, const Reports& reports) {
  // Ranks that share a GPU may wait out each other's delays.
  const Duration each =
      std::chrono::microseconds(variation.delay_microseconds) * static_cast<double>(reports.size());
  if (variation.kind == Kind::blocks) return each;
  if (!variation.delays()) return {};
  const double spare = double{spare_graph_delays} * most_of(reports, &Report::captured);
  return each * (most_delays(variation, reports) + spare + 1);
}

std::string name_of(const Variation& variation) {
  switch (variation.kind) {
    case Kind::streams:
      return "stream " + std::to_string(variation.stream) +
             (variation.items.first > 1 && !variation.items.is_single()
                  ? " from operation " + std::to_string(variation.items.first)
                  : "");
    case Kind::ranks:
      return rank_list({variation.ranks.first}) + (variation.ranks.is_single() ? "" : " and up");
    case Kind::memory:
      return "memory";
    case Kind::bounds_end:
      return "bounds at the end";
    case Kind::bounds_start:
      return "bounds at the start";
    case Kind::blocks:
      return "blocks";
    case Kind::as_is:
      break;
  }
  return "nothing shaken";
}

}  // namespace muster::shake
