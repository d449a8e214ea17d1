#include "harness/sources/unpaced_source.hpp"

namespace muster {

void UnpacedSource::broadcast(const Order& order) {
  if (!std::holds_alternative<order::Proceed>(order)) return;
  for (Rank& rank : ranks_) rank.finished = false;
  release();
}

void UnpacedSource::abandon() {
  abandoned_ = true;
  release();
}

void UnpacedSource::add(int rank, std::vector<Event> events) {
  Rank& self = ranks_.at(rank);
  for (Event& event : events) self.held.push_back({arrivals_++, std::move(event)});
  release();
}

/// In the order of arrival, since the first cause decides who is to blame.
void UnpacedSource::release() {
  for (;;) {
    Rank* first = nullptr;
    for (Rank& rank : ranks_) {
      if (rank.held.empty() || (rank.finished && !abandoned_)) continue;
      if (first == nullptr || rank.held.front().arrival < first->held.front().arrival)
        first = &rank;
    }
    if (first == nullptr) return;
    Event event = std::move(first->held.front().event);
    first->held.pop_front();
    first->finished = std::holds_alternative<event::Finished>(event);
    sink_(static_cast<int>(first - ranks_.data()), std::move(event));
  }
}

}  // namespace muster
