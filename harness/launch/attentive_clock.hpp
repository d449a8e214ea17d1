#pragma once

#include <chrono>

namespace muster {

/// The runner's loop comes round at least this often.
inline constexpr std::chrono::milliseconds tick(100);

/// Clock::time_point that counts against the ranks. While the runner is suspended, or waits for a
/// pager to take its output, they wait for it, so that time is left out.
class AttentiveClock {
 public:
  using Clock = std::chrono::steady_clock;

  Clock::time_point now() {
    constexpr std::chrono::seconds longest_gap(2);
    const Clock::time_point real = Clock::now();
    if (real - last_ > longest_gap) absent_ += real - last_ - tick;
    last_ = real;
    return real - absent_;
  }

 private:
  Clock::time_point last_ = Clock::now();
  Clock::duration absent_{};
};

}  // namespace muster
