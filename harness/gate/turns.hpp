#pragma once

// Whose turn it is, when a group of the new build and one of the old are alive together.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/stats/paired.hpp"
#include "harness/supervise/assignment.hpp"

namespace muster {

enum class Build { new_one, old_one };

constexpr Build other_than(Build build) {
  return build == Build::new_one ? Build::old_one : Build::new_one;
}

/// Decides, for one pair of groups, which may run. A build gets a turn only while the other waits
/// or has ended. Whatever order they measure in, one of two waiting builds always gets to go on. It
/// does no I/O and reads no clock.
class TurnSchedule {
 public:
  struct Rules {
    /// A measurement's turns end once the change has this standard error, or have taken this long.
    double error = 0;
    Seconds time{};
    /// A mean that is slower by more than this share must reach that error too.
    double tolerance = 0;
    /// The tests have all run before, so they may set up side by side, and their times are known.
    bool is_later_pair = false;
    std::uint64_t seed = 0;
    /// How many pairs have compared a case's measurement. Nothing if it needs no more.
    std::function<std::optional<std::size_t>(std::size_t, const std::string&)> pairs_of;
    /// Whether it has been found slower, and each build is to say what it runs.
    std::function<bool(std::size_t, const std::string&)> is_traced = [](auto&&...) {
      return false;
    };
  };

  struct Grant {
    Build build;
    order::Turn turn;
  };

  /// Each build's cases, by index. One that has any counts as running until it waits or ends.
  TurnSchedule(Rules rules, std::set<std::size_t> new_cases, std::set<std::size_t> old_cases);

  void waits(Build build, std::size_t case_index, event::AwaitsTurn request);
  /// The case has its result in this build, whatever that is.
  void finished(Build build, std::size_t case_index);
  void ended(Build build);

  /// Call it after each of the above.
  std::vector<Grant> next(Time now);

  bool is_running(Build build) const { return side(build).is_alive && !side(build).is_waiting; }

  /// By case, then by measurement.
  using Compared = std::map<std::size_t, std::map<std::string, stats::PairResults>>;
  const Compared& compared() const { return compared_; }

  /// The measurements that the build has begun in this case.
  std::set<std::string> begun(Build build, std::size_t case_index) const;

  /// By measurement.
  std::map<std::string, event::Traced> traced(Build build, std::size_t case_index) const;

 private:
  enum class Stage { arrived, in_turns, has_had_turns, finishing };

  struct Side {
    std::set<std::size_t> cases;  ///< that have no result yet
    bool is_alive = false;
    bool is_waiting = false;
    std::map<std::size_t, std::set<std::string>> begun;
    std::map<std::size_t, std::map<std::string, event::Traced>> traced;
    // The measuring call that it is in, or was in last.
    std::size_t case_index = 0;
    event::AwaitsTurn request;
    Stage stage = Stage::arrived;
  };

  /// The turns that the builds take at one measuring call.
  struct Rounds {
    Time began;
    int samples = 0;  ///< in a turn
    int turns = 0;    ///< given so far
    Build first = Build::new_one;
    int extra_sample = 0;
    std::map<std::string, int> batches;
    std::map<std::string, std::array<stats::Turns, 2>> times;  ///< then by build
  };

  Side& side(Build build) { return sides_.at(static_cast<std::size_t>(build)); }
  const Side& side(Build build) const { return sides_.at(static_cast<std::size_t>(build)); }

  bool begin_rounds(Time now);
  void note_times(Build build);
  bool rounds_suffice(Time now) const;
  void end_rounds();
  Grant next_turn();
  /// The fewest pairs of the measurements that this build waits at, among those that the other may
  /// yet reach.
  std::optional<std::size_t> pairs_if_worth_waiting(Build build) const;
  Build choose_who_goes_on_alone() const;
  Grant let_finish(Build build);
  Grant grant(Build build, order::Turn turn);

  Rules rules_;
  std::mt19937_64 random_{rules_.seed};
  std::array<Side, 2> sides_;
  std::optional<Rounds> rounds_;
  Compared compared_;
};

}  // namespace muster
