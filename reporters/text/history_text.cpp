#include "reporters/text/history_text.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "core/text/phrases.hpp"
#include "reporters/text/printable.hpp"

namespace muster {

std::string hardware_text(const HistoryKey& key) {
  std::string text = counted(key.world_size, "rank");
  if (!key.gpu.empty()) text += (key.shared ? " sharing " : " on ") + key.gpu;
  if (!key.processor.empty()) text += " with " + key.processor;
  if (key.nodes > 1) text += ", " + counted(key.nodes, "node");
  return printable_line(text + ", " + key.mode, 300);
}

std::string time_of(const Commit& commit) {
  const std::time_t time = commit.time;
  std::tm parts{};
  std::array<char, 64> text{};
  if (::gmtime_r(&time, &parts) == nullptr) return "";
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::vector<const MeasurementHistory*> by_last_change(const History& history) {
  std::vector<const MeasurementHistory*> all;
  all.reserve(history.measurements.size());
  for (const MeasurementHistory& one : history.measurements) all.push_back(&one);
  const auto size = [](const MeasurementHistory* one) {
    return std::abs(std::log1p(one->points.back().change.value_or(0)));
  };
  std::stable_sort(all.begin(), all.end(), [&](auto* a, auto* b) { return size(a) > size(b); });
  return all;
}

}  // namespace muster
