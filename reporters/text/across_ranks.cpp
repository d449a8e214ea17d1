#include "reporters/text/across_ranks.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "core/model/merge.hpp"
#include "core/text/phrases.hpp"
#include "reporters/text/bounded.hpp"
#include "reporters/text/printable.hpp"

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

std::string hosts_of(const CaseResult& result, std::size_t most) {
  std::vector<std::pair<std::string, std::vector<int>>> hosts;
  std::map<std::string, std::size_t> places;
  for (int rank = 0; rank < std::ssize(result.ranks); ++rank) {
    const std::optional<RankResult>& share = result.ranks[rank];
    if (!share || share->host.empty()) continue;
    const auto [place, is_new] = places.try_emplace(share->host, hosts.size());
    if (is_new) hosts.push_back({share->host, {}});
    hosts[place->second].second.push_back(rank);
  }
  if (hosts.size() > most) {
    const std::vector<int>& blamed = result.blamed_ranks;
    std::stable_partition(hosts.begin(), hosts.end(), [&](const auto& host) {
      return std::any_of(host.second.begin(), host.second.end(), [&](int rank) {
        return std::binary_search(blamed.begin(), blamed.end(), rank);
      });
    });
  }
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < std::min(most, hosts.size()); ++at)
    parts.push_back(rank_list(hosts[at].second) + " on " + printable_line(hosts[at].first));
  if (hosts.size() > most) parts.push_back(counted(std::ssize(hosts) - most, "more host"));
  return join(parts, "; ");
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
