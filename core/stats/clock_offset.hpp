#pragma once

#include <algorithm>
#include <limits>

namespace muster {

/// What to add to one rank's clock to get another's. No rank leaves a collective before the other
/// has entered it, so each collective bounds the offset from both sides.
class ClockOffset {
 public:
  /// One rank's time in a collective, in seconds on its own clock.
  struct Stay {
    double entered = 0;
    double left = 0;
  };

  void add(Stay own, Stay other) {
    least_ = std::max(least_, other.entered - own.left);
    most_ = std::min(most_, other.left - own.entered);
  }

  /// Exactly 0 while the bounds allow that both ranks use the same clock.
  double seconds() const { return least_ <= 0 && most_ >= 0 ? 0 : (least_ + most_) / 2; }

 private:
  double least_ = -std::numeric_limits<double>::infinity();
  double most_ = std::numeric_limits<double>::infinity();
};

}  // namespace muster
