#include "reporters/across_ranks.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "core/model/merge.hpp"
#include "reporters/bounded.hpp"

namespace muster {

std::vector<CaseResult> earlier_attempts(const CaseResult& result) {
  std::size_t count = 0;
  for (const std::optional<RankResult>& share : result.ranks) {
    if (share) count = std::max(count, share->earlier.size());
  }
  std::vector<CaseResult> attempts;
  for (std::size_t i = 0; i < std::min(count, max_earlier_attempts); ++i) {
    std::vector<std::optional<RankResult>> ranks(result.ranks.size());
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      const std::optional<RankResult>& share = result.ranks[rank];
      if (!share) continue;
      // Other tools retry on each rank by itself, so some ranks may have been done by now.
      ranks[rank] = bounded(i < share->earlier.size() ? share->earlier[i] : *share);
      ranks[rank]->earlier.clear();
    }
    attempts.push_back(merge_case({.id = result.info.id}, std::move(ranks), {}));
  }
  return attempts;
}

Properties across_ranks(std::vector<Properties> by_rank) {
  using Property = Properties::value_type;
  std::map<Property, std::vector<std::size_t>> holders;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    by_rank[rank] = bounded(by_rank[rank]);
    for (const Property& property : by_rank[rank]) {
      std::vector<std::size_t>& ranks = holders[property];
      if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
    }
  }
  std::map<std::string, int> values_by_name;
  for (const auto& [property, ranks] : holders) ++values_by_name[property.first];

  Properties merged;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    for (const Property& property : by_rank[rank]) {
      const std::vector<std::size_t>& ranks = holders[property];
      if (values_by_name[property.first] > 1 && ranks.size() < by_rank.size()) {
        merged.emplace_back(property.first + ".rank" + std::to_string(rank), property.second);
      } else if (ranks.front() == rank) {
        merged.push_back(property);
      }
    }
  }
  return bounded(merged);
}

Properties properties_of(const CaseResult& result) {
  std::vector<Properties> by_rank;
  for (std::size_t rank = 0; rank < result.ranks.size(); ++rank) {
    const std::optional<RankResult>& share = result.ranks[rank];
    if (!share || share->properties.empty()) continue;
    by_rank.resize(result.ranks.size());
    by_rank[rank] = share->properties;
  }
  return across_ranks(std::move(by_rank));
}

}  // namespace muster
