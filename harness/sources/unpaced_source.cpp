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
  for (Event& event : events) {
    if (!self.died && std::holds_alternative<event::Disconnected>(event)) self.died = arrivals_;
    self.held.push_back({arrivals_++, std::move(event)});
  }
  release();
}

std::optional<int> UnpacedSource::dead_ahead(std::uint64_t arrival) const {
  for (int rank = 0; rank < world_size(); ++rank) {
    const Rank& peer = ranks_[rank];
    if (peer.finished && peer.died && *peer.died < arrival) return rank;
  }
  return std::nullopt;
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
    auto [arrival, event] = std::move(first->held.front());
    first->held.pop_front();
    if (auto* failure = std::get_if<event::Failed>(&event)) {
      if (const auto peer = dead_ahead(arrival)) {
        failure->note.text += "\n(by then rank " + std::to_string(*peer) +
                              " had run ahead and died, which may be the cause)";
      }
    }
    first->finished = std::holds_alternative<event::Finished>(event);
    sink_(static_cast<int>(first - ranks_.data()), std::move(event));
  }
}

}  // namespace muster
