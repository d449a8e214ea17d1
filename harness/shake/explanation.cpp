#include "harness/shake/explanation.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "core/text/phrases.hpp"

namespace muster::shake {
namespace {

/// A rank, a stream, and a place in its order. That is the same operation in two runs.
using Position = std::tuple<int, int, int>;

std::map<Position, Operation> by_position(const Reports& reports) {
  std::map<Position, Operation> all;
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    std::map<int, int> counts;
    for (const Operation& one : reports[rank].operations)
      (all[{rank, one.stream, ++counts[one.stream]}] = one).rank = rank;
  }
  return all;
}

std::optional<Operation> first_chosen(const Reports& reports) {
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    for (Operation one : reports[rank].operations) {
      one.rank = rank;
      if (one.is_chosen) return one;
    }
  }
  return std::nullopt;
}

/// The first to start before the late operation that otherwise starts after it.
std::optional<Operation> overtaker(const Reports& sham, const Reports& shaken) {
  const auto usual = first_chosen(sham);
  const auto late = first_chosen(shaken);
  if (!usual || !late || usual->start < 0) return std::nullopt;
  const std::map<Position, Operation> before = by_position(sham);
  std::optional<Operation> found;
  for (const auto& [position, one] : by_position(shaken)) {
    const auto same = before.find(position);
    if (same == before.end() || same->second.start <= usual->start || one.start < 0 ||
        one.start >= late->start || (one.rank == late->rank && one.stream == late->stream))
      continue;
    // Ranks run side by side anyway, so one of its own rank says more.
    const auto order = [&](const Operation& of) {
      return std::pair(of.rank != late->rank, of.start);
    };
    if (!found || order(one) < order(*found)) found = one;
  }
  return found;
}

std::string words_for(const Operation& one) {
  const bool is_queued = one.stream > 0;
  return one.name + (is_queued ? " on stream " + std::to_string(one.stream) : "") +
         (one.place.empty() ? "" : (is_queued ? ", launched at " : ", at ") + one.place);
}

std::string what_happens(const Variation& variation) {
  if (variation.delays())
    return "starts " + decimal(variation.delay_microseconds / 1000.0) + " ms late";
  if (variation.kind == Kind::memory) return "holds NaN";
  if (variation.kind == Kind::blocks) return "has room for only half of its blocks at once";
  return variation.kind == Kind::bounds_end ? "ends at an unmapped page"
                                            : "starts at an unmapped page";
}

std::string where(const Range& ranks, std::size_t world_size) {
  if (world_size == 1) return "";
  if (ranks.is_single()) return " on " + rank_list({ranks.first});
  return ranks.first == 0 ? " on every rank" : " from " + rank_list({ranks.first}) + " on";
}

}  // namespace

std::vector<Operation> time_line_of(const Reports& reports) {
  constexpr std::size_t most = 60;
  const auto chosen = first_chosen(reports);
  if (!chosen || chosen->start < 0) return {};
  std::vector<Operation> all;
  for (const auto& [position, one] : by_position(reports)) {
    if (one.start >= 0) all.push_back(one);
  }
  const auto sort_by = [&](const auto& key) {
    std::stable_sort(all.begin(), all.end(),
                     [&](const Operation& a, const Operation& b) { return key(a) < key(b); });
  };
  // What overtakes it lies before it, further back than what follows it.
  sort_by([&](const Operation& one) {
    const double distance = one.start - chosen->start;
    return distance < 0 ? -distance : 10 * distance;
  });
  all.resize(std::min(all.size(), most));
  sort_by([](const Operation& one) { return one.start; });
  return all;
}

bool has_overtaker(const Reports& sham, const Reports& shaken) {
  return overtaker(sham, shaken).has_value();
}

std::string explanation_of(const Variation& variation, const Reports& sham, const Reports& shaken) {
  const auto chosen = first_chosen(sham) ? first_chosen(sham) : first_chosen(shaken);
  const std::string ranks = where(variation.ranks, std::max(sham.size(), shaken.size()));
  if (!chosen) return "passes as it is; fails when shaken" + ranks + ": " + name_of(variation);
  std::string text =
      "passes as it is; fails when this" +
      std::string(variation.items.is_single() ? " " : ", and all that follows it, ") +
      what_happens(variation) + ranks + ":\n  " + words_for(*chosen);
  if (const auto early = overtaker(sham, shaken)) {
    text += "\n" + words_for(*early) +
            (early->rank == chosen->rank ? "" : ", on " + rank_list({early->rank})) +
            ", then ran before it";
  }
  return text;
}

}  // namespace muster::shake
