#include "core/trace/timeline.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>
#include <unordered_map>

namespace muster::tracing {
namespace {

void nest(std::vector<Range>& ranges) {
  constexpr int deepest = 100;  // ranges that are never closed would nest without end
  std::vector<int> depths(ranges.size(), 1);
  std::stable_sort(ranges.begin(), ranges.end(), [](const Range& a, const Range& b) {
    return std::tie(a.thread, a.start, b.end) < std::tie(b.thread, b.start, a.end);
  });
  for (int at = 0; at < std::ssize(ranges); ++at) {
    int parent = at > 0 && ranges[at - 1].thread == ranges[at].thread ? at - 1 : no_range;
    while (parent != no_range && ranges[parent].end < ranges[at].end)
      parent = ranges[parent].parent;
    if (parent != no_range && depths[parent] == deepest) parent = ranges[parent].parent;
    if (parent != no_range) depths[at] += depths[parent];
    ranges[at].parent = parent;
  }
}

int range_at(const std::vector<Range>& ranges, const LaunchCall& call) {
  const auto after = std::partition_point(ranges.begin(), ranges.end(), [&](const Range& range) {
    return std::tie(range.thread, range.start) <= std::tie(call.thread, call.time);
  });
  int at = static_cast<int>(after - ranges.begin()) - 1;
  if (at != no_range && ranges[at].thread != call.thread) return no_range;
  while (at != no_range && ranges[at].end < call.time) at = ranges[at].parent;
  return at;
}

/// nsys gives the id 0 to launches of a graph that was made before the capture began. Each launch
/// gets an id of its own here: a new one begins where a node comes again.
void tell_launches_apart(std::vector<Operation>& by_start) {
  struct Current {
    std::int64_t id = 0;
    std::set<std::int64_t> nodes;
  };
  std::map<std::int64_t, Current> by_graph;
  std::int64_t last_id = 0;
  for (Operation& operation : by_start) {
    if (operation.launch != 0) continue;
    Current& current = by_graph[operation.node >> 32];
    if (current.nodes.empty() || !current.nodes.insert(operation.node).second)
      current = {--last_id, {operation.node}};
    operation.launch = current.id;
  }
}

}  // namespace

Name::Name(std::string_view text) {
  static std::mutex mutex;
  static auto* const all = new std::set<std::string, std::less<>>{""};
  static const std::string* const empty = &*all->begin();
  text_ = empty;
  if (text.empty()) return;
  const std::lock_guard lock(mutex);
  const auto found = all->find(text);
  text_ = &*(found != all->end() ? found : all->emplace(text).first);
}

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

void arrange(Timeline& timeline, const std::vector<LaunchCall>& calls) {
  nest(timeline.ranges);
  std::stable_sort(timeline.memory.begin(), timeline.memory.end(),
                   [](const MemoryChange& a, const MemoryChange& b) { return a.time < b.time; });
  std::vector<Operation>& operations = timeline.operations;
  std::stable_sort(operations.begin(), operations.end(),
                   [](const Operation& a, const Operation& b) { return a.start < b.start; });
  tell_launches_apart(operations);

  std::unordered_map<std::int64_t, std::pair<Nanoseconds, int>> launches;
  for (const LaunchCall& call : calls)
    launches.try_emplace(call.id, call.time, range_at(timeline.ranges, call));
  for (Operation& operation : operations) {
    std::tie(operation.queued, operation.range) =
        launches.try_emplace(operation.launch, operation.start, no_range).first->second;
  }
  // Streams overtake each other by chance, so the order of starts would differ from run to run.
  const auto place = [](const Operation& one) {
    return std::tuple(one.queued, one.launch, one.node);
  };
  std::stable_sort(operations.begin(), operations.end(),
                   [&](const Operation& a, const Operation& b) { return place(a) < place(b); });
}

std::string copy_name(std::int64_t direction) {
  constexpr std::array names = {
      "Copy",           "Host to device",  "Device to host",  "Host to array",    "Array to host",
      "Array to array", "Array to device", "Device to array", "Device to device", "Host to host",
      "Peer to peer"};
  return names[direction > 0 && direction < std::ssize(names) ? direction : 0];
}

}  // namespace muster::tracing
