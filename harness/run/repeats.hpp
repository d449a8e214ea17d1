#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/model/report.hpp"

namespace muster {

/// The first repeat has the run's seed, so `--seed` alone repeats any of them. The step is more
/// than any seed that muster draws, so that two runs share no repeat.
constexpr std::uint64_t seed_of_repeat(std::uint64_t seed, int repeat) {
  return seed + std::uint64_t{1'000'003} * repeat;
}

/// Decides when further repeats are planned, and how many at once.
class Repeats {
 public:
  /// A negative `count` has no end. With `stress`, the count is ignored.
  Repeats(int count, std::optional<Seconds> stress, std::size_t cases_in_one)
      : count_(count), stress_(stress), cases_in_one_(std::max<std::size_t>(cases_in_one, 1)) {}

  int planned() const { return planned_; }

  /// Call it when no job waits. `idle` says that none runs either. Returns how many to plan now.
  int take_next(Seconds elapsed, bool idle) {
    if (ended_ || (!idle && (stress_ || count_ < 0))) return 0;
    const int next = stress_ ? next_batch(elapsed) : count_ < 0 || planned_ < count_ ? 1 : 0;
    planned_ += next;
    return next;
  }

  bool any_left() const { return !ended_ && !stress_ && planned_ < count_; }
  void end() { ended_ = true; }

  /// What is left of a batch must be dropped. A little lateness is borne, since ranks that are
  /// stopped have no checked exit.
  bool is_overdue(Seconds elapsed) const {
    return stress_ && (ended_ || elapsed > *stress_ * 1.1 + Seconds(1));
  }

 private:
  /// Ranks must know at their start how many rounds they will run. The last batch's pace includes
  /// its start-up, so the estimate errs on the short side.
  int next_batch(Seconds elapsed) {
    constexpr double most_cases = 20'000;
    constexpr double most_growth = 8;
    if (planned_ > 0 && elapsed >= *stress_) return 0;
    const double fitting = planned_ == 0 ? 1 : batch_ * (*stress_ - elapsed) / (elapsed - began_);
    const double most =
        std::min(most_growth * batch_, most_cases / static_cast<double>(cases_in_one_));
    began_ = elapsed;
    return batch_ = static_cast<int>(std::max(1.0, std::min(fitting, most)));
  }

  int count_;
  std::optional<Seconds> stress_;
  std::size_t cases_in_one_;
  int planned_ = 0;
  bool ended_ = false;
  int batch_ = 1;
  Seconds began_{};  ///< the last batch
};

}  // namespace muster
