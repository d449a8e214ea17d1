#include "harness/supervise/vote.hpp"

#include <algorithm>

#include "core/text/phrases.hpp"

namespace muster {

void Vote::add(int rank, const std::string& position) {
  auto camp = std::find_if(camps_.begin(), camps_.end(),
                           [&](const Camp& other) { return other.position == position; });
  if (camp == camps_.end()) camp = camps_.insert(camp, {position, {}});
  const auto place = std::lower_bound(camp->ranks.begin(), camp->ranks.end(), rank);
  if (place == camp->ranks.end() || *place != rank) camp->ranks.insert(place, rank);
}

std::vector<Vote::Camp> Vote::camps() const {
  std::vector<Camp> sorted = camps_;
  std::sort(sorted.begin(), sorted.end(), [](const Camp& a, const Camp& b) {
    return a.ranks.size() != b.ranks.size() ? a.ranks.size() > b.ranks.size() : a.ranks < b.ranks;
  });
  return sorted;
}

std::vector<int> Vote::minority() const {
  const std::vector<Camp> sorted = camps();
  std::vector<int> odd;
  if (sorted.size() < 2) return odd;
  const bool tie = sorted[0].ranks.size() == sorted[1].ranks.size();
  for (auto camp = sorted.begin() + (tie ? 0 : 1); camp != sorted.end(); ++camp) {
    odd.insert(odd.end(), camp->ranks.begin(), camp->ranks.end());
  }
  std::sort(odd.begin(), odd.end());
  odd.erase(std::unique(odd.begin(), odd.end()), odd.end());
  return odd;
}

std::string ranks_do(const std::vector<int>& ranks, const std::string& verb) {
  return rank_list(ranks) + " " + verb + (ranks.size() == 1 ? "s" : "");
}

}  // namespace muster
