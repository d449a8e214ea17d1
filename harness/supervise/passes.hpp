#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "harness/supervise/supervisor.hpp"

namespace muster {

/// A group's supervisor, for a wrapper that may start its rank many times, as ncu's application
/// replay does. For any other group it only passes things on.
///
/// Each pass has a new Supervisor. The results are those of the first pass that goes wrong, or else
/// of the last, which is known as such once every wrapper has exited. Where the wrapper may kill
/// its rank, a silent end is no fault, and the tests that it cut off are skipped.
class Passes {
 public:
  Passes(Assignment assignment, Time now);

  Commands on_event(int rank, Event event, Time now);
  Observations& observations() { return supervisor_->observations(); }
  std::optional<Time> deadline() const { return supervisor_->deadline(); }
  Commands on_time(Time now);
  Commands resume(Time now);
  Commands give_turn(order::Turn turn, Time now) {
    return supervisor_->give_turn(std::move(turn), now);
  }
  Commands interrupt(Time now);
  void stop_after_step() { supervisor_->stop_after_step(); }
  bool over() const { return exited_ == assignment_.world_size; }
  std::vector<AssignedCase> unfinished() const;

 private:
  struct Rank {
    bool left = false;    ///< it has ended this pass with nothing wrong
    bool exited = false;  ///< the supervisor has been told that its wrapper has exited
    bool dying = false;
    std::optional<event::Exited> exit;
    std::deque<Event> early;  ///< from its next pass
  };

  void take(int rank, Event event, Time now);
  void tell(int rank, Event event, Time now);
  /// Withholds good results until the pass is known to be the decisive one.
  void forward(Commands commands);
  void advance(Time now);
  void begin_pass(Time now);
  void skip_the_rest();
  void settle(Time now);
  bool any_left() const;

  Assignment assignment_;
  std::optional<Supervisor> supervisor_;
  std::vector<Rank> ranks_;
  int exited_ = 0;
  bool exiting_ = false;   ///< the ranks have been told to exit
  bool decisive_ = false;  ///< this pass gives the results
  bool cut_off_ = false;
  bool killed_ = false;
  Commands withheld_;
  Commands commands_;
};

}  // namespace muster
