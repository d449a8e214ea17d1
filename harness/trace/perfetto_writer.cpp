#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "harness/trace/perfetto.hpp"
#include "harness/trace/summary.hpp"
#include "reporters/data/table.hpp"

namespace muster::tracing {
namespace {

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
        json_(fmt::format(R"({{"otherData":{{"muster_format":{},"origin_ns":"{}"}},)"
                          R"("displayTimeUnit":"ns","traceEvents":[)",
                          perfetto_format, origin)) {}

  void add(const Timeline& timeline) {
    ++process_;
    tracks_.clear();
    event(R"("ph":"M","name":"process_name","args":{{"name":"rank {0}","rank":{0},"flaw":{1}}})",
          timeline.rank, json_string(timeline.flaw));
    add_ranges(timeline);
    add_operations(timeline);
    std::map<int, double> in_use;
    for (const MemoryChange& change : timeline.memory) {
      event(R"("ph":"C","name":"GPU {} memory","ts":{},"args":{{"bytes":{:.0f}}})", change.device,
            microseconds(change.time - origin_),
            in_use[change.device] += static_cast<double>(change.bytes));
    }
  }

  std::string finish() { return std::move(json_ += "\n]}\n"); }

 private:
  static std::string microseconds(Nanoseconds time) {
    return fmt::format("{}.{:03}", time / 1000, time % 1000);
  }

  template <class... Values>
  void event(fmt::format_string<Values...> fields, Values&&... values) {
    json_ += fmt::format("{}\n{{\"pid\":{},", json_.ends_with('[') ? "" : ",", process_);
    json_ += fmt::format(fields, std::forward<Values>(values)...) + "}";
  }

  void add_slice(const Slice& slice, const char* category, Name name,
                 const std::string& arguments) {
    const auto [track, is_new] = tracks_.try_emplace(slice.track, last_track_ + 1);
    if (is_new) {
      event(R"("tid":{},"ph":"M","name":"thread_name","args":{{"name":"{}"}})", ++last_track_,
            slice.track);
    }
    const auto [quoted, is_new_name] = quoted_.try_emplace(name);
    if (is_new_name) quoted->second = json_string(name.text());
    event(R"("tid":{},"ph":"X","cat":"{}","name":{},"ts":{},"dur":{},"args":{{{}}})", track->second,
          category, quoted->second, microseconds(slice.start - origin_),
          microseconds(slice.end - slice.start), arguments);
  }

  /// Each is shown where the host was in it, and again over the GPU work that it queued.
  void add_ranges(const Timeline& timeline) {
    const auto members = operations_by_range(timeline);
    std::vector<Slice> slices;
    slices.reserve(2 * members.size());
    for (const Range& range : timeline.ranges)
      slices.push_back({fmt::format("thread {}", range.thread), range.start, range.end, true});
    for (const auto& operations : members) {
      const Occupation span = occupation_of(operations);
      slices.push_back({operations.empty() ? "" : "GPU ranges", span.start, span.end, true});
    }
    spread_over_tracks(slices);
    for (std::size_t i = 0; i < members.size(); ++i) {
      const Range& range = timeline.ranges[i];
      add_slice(slices[i], "range", range.name, fmt::format(R"("parent":{})", range.parent));
      if (!members[i].empty()) add_slice(slices[members.size() + i], "gpu_range", range.name, "");
    }
  }

  void add_operations(const Timeline& timeline) {
    std::vector<Slice> slices;
    slices.reserve(timeline.operations.size());
    for (const Operation& one : timeline.operations)
      slices.push_back(
          {fmt::format("GPU {} stream {}", one.device, one.stream), one.start, one.end});
    spread_over_tracks(slices);
    for (std::size_t i = 0; i < slices.size(); ++i) {
      const Operation& one = timeline.operations[i];
      std::string arguments =
          fmt::format(R"("device":{},"stream":{},"launch":{},"node":{},"range":{},"bytes":{})",
                      one.device, one.stream, one.launch, one.node, one.range, one.bytes);
      arguments += ",\"queued\":" + microseconds(one.queued - origin_);
      if (one.is_kernel()) {
        arguments += fmt::format(R"(,"grid":[{}],"block":[{}])", fmt::join(one.grid, ","),
                                 fmt::join(one.block, ","));
      }
      const bool is_copy = one.kind == Operation::Kind::copy;
      add_slice(slices[i],
                one.is_kernel() ? "kernel"
                : is_copy       ? "copy"
                                : "fill",
                one.name, arguments);
    }
  }

  Nanoseconds origin_;
  std::string json_;
  int process_ = 0;
  int last_track_ = 1'000'000;  ///< Perfetto takes a track with a process's id for its main thread
  std::map<std::string, int> tracks_;
  std::map<Name, std::string> quoted_;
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
