#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "harness/sources/source.hpp"

namespace muster {

/// For ranks whose steps the source infers. It holds back the events of a later step until the
/// supervisor has begun it: those of a command, or of a binary that lacks the preloaded library.
class UnpacedSource : public Source {
 public:
  UnpacedSource(int world_size, Sink sink) : sink_(std::move(sink)), ranks_(world_size) {}

  void broadcast(const Order& order) override;
  void abandon() override;

 protected:
  int world_size() const { return static_cast<int>(ranks_.size()); }
  void add(int rank, std::vector<Event> events);
  void tell_now(int rank, Event event) { sink_(rank, std::move(event)); }

 private:
  struct Held {
    std::uint64_t arrival = 0;
    Event event;
  };
  struct Rank {
    std::deque<Held> held;
    bool finished = false;  ///< the step that the supervisor is in
  };

  void release();

  Sink sink_;
  std::vector<Rank> ranks_;
  std::uint64_t arrivals_ = 0;
  bool abandoned_ = false;
};

}  // namespace muster
