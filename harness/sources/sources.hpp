#pragma once

#include <memory>

#include "harness/sources/rank_listener.hpp"
#include "harness/sources/source.hpp"

namespace muster {

Program program_for(const Listing& listing, const Assignment& assignment);

/// Makes the source that suits each group's program.
class Sources {
 public:
  explicit Sources(EventLoop& loop) : loop_(loop) {}

  /// For `count` ranks from `first` on, which the source numbers from 0.
  std::unique_ptr<Source> make(const Program& program, int first, int count, Source::Sink sink);

 private:
  EventLoop& loop_;
  RankListener listener_{loop_};
  int groups_ = 0;
};

}  // namespace muster
