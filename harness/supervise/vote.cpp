#include "harness/supervise/vote.hpp"

#include <algorithm>

#include "core/text/phrases.hpp"

namespace muster {

void Vote::add(int rank, const std::string& position) {
  auto bucket = std::find_if(buckets_.begin(), buckets_.end(),
                             [&](const Bucket& other) { return other.position == position; });
  if (bucket == buckets_.end()) bucket = buckets_.insert(bucket, {position, {}});
  const auto place = std::lower_bound(bucket->ranks.begin(), bucket->ranks.end(), rank);
  if (place == bucket->ranks.end() || *place != rank) bucket->ranks.insert(place, rank);
}

std::vector<Vote::Bucket> Vote::buckets() const {
  std::vector<Bucket> sorted = buckets_;
  std::sort(sorted.begin(), sorted.end(), [](const Bucket& a, const Bucket& b) {
    return a.ranks.size() != b.ranks.size() ? a.ranks.size() > b.ranks.size() : a.ranks < b.ranks;
  });
  return sorted;
}

std::vector<int> Vote::minority() const {
  const std::vector<Bucket> sorted = buckets();
  std::vector<int> odd;
  if (sorted.size() < 2) return odd;
  const bool tie = sorted[0].ranks.size() == sorted[1].ranks.size();
  for (auto bucket = sorted.begin() + (tie ? 0 : 1); bucket != sorted.end(); ++bucket) {
    odd.insert(odd.end(), bucket->ranks.begin(), bucket->ranks.end());
  }
  std::sort(odd.begin(), odd.end());
  odd.erase(std::unique(odd.begin(), odd.end()), odd.end());
  return odd;
}

std::string ranks_do(const std::vector<int>& ranks, const std::string& verb) {
  return rank_list(ranks) + " " + verb + (ranks.size() == 1 ? "s" : "");
}

}  // namespace muster
