#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "harness/trace/load.hpp"
#include "harness/trace/summary.hpp"
#include "reporters/data/json_text.hpp"

namespace muster::tracing {
namespace {

using nlohmann::ordered_json;

struct Slice {
  std::string track;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  bool may_nest = false;
};

/// Perfetto drops a slice that partly overlaps another on its track, so such a one moves to a
/// further track.
void spread_over_tracks(std::vector<Slice>& slices) {
  std::vector<std::size_t> order(slices.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(slices[a].start, slices[b].end) < std::tie(slices[b].start, slices[a].end);
  });
  std::map<std::string, std::vector<std::vector<Nanoseconds>>> open_ends;
  for (const std::size_t index : order) {
    Slice& slice = slices[index];
    auto& lanes = open_ends[slice.track];
    for (std::size_t lane = 0;; ++lane) {
      auto& ends = lane < lanes.size() ? lanes[lane] : lanes.emplace_back();
      while (!ends.empty() && ends.back() <= slice.start) ends.pop_back();
      if (!ends.empty() && !(slice.may_nest && slice.end <= ends.back())) continue;
      ends.push_back(slice.end);
      if (lane > 0) slice.track += " (" + std::to_string(lane + 1) + ")";
      break;
    }
  }
}

class Writer {
 public:
  explicit Writer(Nanoseconds origin)
      : origin_(origin),
        events_({{"otherData",
                  {{"muster_format", perfetto_format}, {"origin_ns", std::to_string(origin)}}},
                 {"displayTimeUnit", "ns"},
                 {"traceEvents", ordered_json::array()}}) {}

  void add(const Timeline& timeline) {
    ++process_;
    tracks_.clear();
    const ordered_json about = {{"name", fmt::format("rank {}", timeline.rank)},
                                {"rank", timeline.rank},
                                {"flaw", timeline.flaw}};
    events_.add({{"pid", process_}, {"ph", "M"}, {"name", "process_name"}, {"args", about}});
    add_ranges(timeline);
    add_operations(timeline);
    std::map<int, double> in_use;
    for (const MemoryChange& change : timeline.memory) {
      const double bytes = in_use[change.device] += static_cast<double>(change.bytes);
      events_.add({{"pid", process_},
                   {"ph", "C"},
                   {"name", fmt::format("GPU {} memory", change.device)},
                   {"ts", microseconds(change.time - origin_)},
                   {"args", {{"bytes", std::llround(bytes)}}}});
    }
  }

  std::string finish() { return events_.finish(); }

 private:
  static double microseconds(Nanoseconds time) { return static_cast<double>(time) / 1000; }

  /// `event` holds the slice's arguments. Callers reuse it, as making keys anew is slow.
  void add_slice(const Slice& slice, const char* category, Name name, ordered_json& event) {
    const auto [track, is_new] = tracks_.try_emplace(slice.track, last_track_ + 1);
    if (is_new) {
      events_.add({{"pid", process_},
                   {"tid", ++last_track_},
                   {"ph", "M"},
                   {"name", "thread_name"},
                   {"args", {{"name", slice.track}}}});
    }
    event["pid"] = process_;
    event["tid"] = track->second;
    event["ph"] = "X";
    event["cat"] = category;
    event["name"] = name.text();
    event["ts"] = microseconds(slice.start - origin_);
    event["dur"] = microseconds(slice.end - slice.start);
    events_.add(event);
  }

  /// Shows each range on its host thread's track, and again over the GPU work that it queued.
  void add_ranges(const Timeline& timeline) {
    const auto members = operations_by_range(timeline);
    std::vector<Slice> slices;
    slices.reserve(2 * members.size());
    for (const Range& range : timeline.ranges)
      slices.push_back({fmt::format("thread {}", range.thread), range.start, range.end, true});
    for (const auto& operations : members) {
      const Activity span = activity_of(operations);
      slices.push_back({operations.empty() ? "" : "GPU ranges", span.start, span.end, true});
    }
    spread_over_tracks(slices);
    ordered_json on_host;
    ordered_json on_gpu = {{"args", ordered_json::object()}};
    for (std::size_t i = 0; i < members.size(); ++i) {
      const Range& range = timeline.ranges[i];
      on_host["args"]["parent"] = range.parent;
      add_slice(slices[i], "range", range.name, on_host);
      if (!members[i].empty())
        add_slice(slices[members.size() + i], "gpu_range", range.name, on_gpu);
    }
  }

  void add_operations(const Timeline& timeline) {
    std::vector<Slice> slices;
    slices.reserve(timeline.operations.size());
    for (const Operation& one : timeline.operations)
      slices.push_back(
          {fmt::format("GPU {} stream {}", one.device, one.stream), one.start, one.end});
    spread_over_tracks(slices);
    ordered_json kernel;
    ordered_json transfer;
    for (std::size_t i = 0; i < slices.size(); ++i) {
      const Operation& one = timeline.operations[i];
      ordered_json& event = one.is_kernel() ? kernel : transfer;
      ordered_json& arguments = event["args"];
      arguments["device"] = one.device;
      arguments["stream"] = one.stream;
      arguments["launch"] = one.launch;
      arguments["node"] = one.node;
      arguments["range"] = one.range;
      arguments["bytes"] = one.bytes;
      arguments["queued"] = microseconds(one.queued - origin_);
      if (one.is_kernel()) {
        arguments["grid"] = one.grid;
        arguments["block"] = one.block;
      }
      const char* kind = one.kind == Operation::Kind::copy ? "copy" : "fill";
      add_slice(slices[i], one.is_kernel() ? "kernel" : kind, one.name, event);
    }
  }

  Nanoseconds origin_;
  JsonListWriter events_;
  int process_ = 0;
  int last_track_ = 1'000'000;  ///< Perfetto takes a track with a process's id for its main thread
  std::map<std::string, int> tracks_;
};

}  // namespace

std::string perfetto_json(const Timelines& timelines) {
  Nanoseconds origin = INT64_MAX;
  for (const Timeline& timeline : timelines) {
    for (const Operation& one : timeline.operations)
      origin = std::min({origin, one.start, one.queued});
    for (const Range& range : timeline.ranges) origin = std::min(origin, range.start);
    for (const MemoryChange& change : timeline.memory) origin = std::min(origin, change.time);
  }
  Writer writer(origin);
  for (const Timeline& timeline : timelines) writer.add(timeline);
  return writer.finish();
}

}  // namespace muster::tracing
