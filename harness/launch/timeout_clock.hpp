#pragma once

#include <chrono>

namespace muster {

/// The longest that an event loop waits before it looks at its timeouts.
inline constexpr std::chrono::milliseconds tick(100);

/// The clock for timeouts. It stands still while the runner is suspended or blocked on a pager,
/// because the ranks then wait for the runner and are not to blame.
class TimeoutClock {
 public:
  using Clock = std::chrono::steady_clock;

  Clock::time_point now() {
    constexpr std::chrono::seconds longest_gap(2);
    const Clock::time_point real = Clock::now();
    if (real - last_ > longest_gap) paused_ += real - last_ - tick;
    last_ = real;
    return real - paused_;
  }

 private:
  Clock::time_point last_ = Clock::now();
  Clock::duration paused_{};
};

}  // namespace muster
