#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "harness/sources/source.hpp"

namespace muster {

/// For ranks that cannot be paused between steps. It buffers the events of a rank that has run
/// ahead, so that the supervisor sees all ranks enter each step together.
class UnpacedSource : public Source {
 public:
  UnpacedSource(int world_size, Sink sink) : sink_(std::move(sink)), ranks_(world_size) {}

  void broadcast(const Order& order) override;
  void ask_for_stacks(int rank) override { sink_(rank, event::Stacks{}); }
  void abandon() override;

 protected:
  int world_size() const { return static_cast<int>(ranks_.size()); }
  void add(int rank, std::vector<Event> events);

 private:
  struct Held {
    std::uint64_t arrival = 0;
    Event event;
  };
  struct Rank {
    std::deque<Held> held;
    bool finished = false;  ///< the step that the supervisor is in
    std::optional<std::uint64_t> died;
  };

  void release();
  /// The first rank that had died in a later step before this event came, if any.
  std::optional<int> dead_ahead(std::uint64_t arrival) const;

  Sink sink_;
  std::vector<Rank> ranks_;
  std::uint64_t arrivals_ = 0;
  bool abandoned_ = false;
};

}  // namespace muster
