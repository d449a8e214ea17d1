#pragma once

#include <functional>
#include <map>
#include <set>

#include "harness/supervise/supervisor.hpp"
#include "tests/unit/supervise/program.hpp"

namespace muster::simulation {

/// What the ranks of one group share.
struct Surroundings {
  const Program& program;
  Dice& dice;
  std::function<void(int rank, Event)> deliver;
  Time now;
  std::multimap<Time, std::function<void()>> events;
  std::map<std::string, std::map<int, std::vector<int>>> nccl_calls;  ///< by step, then by rank

  /// Mostly soon, and now and then long after everything else.
  Time soon() { return now + std::chrono::microseconds(dice.below(dice.one_in(8) ? 40000 : 500)); }

  /// Adds a message to a connection, behind the one that arrives at `last`.
  void post(Time& last, std::function<void()> arrival) {
    last = std::max(last, soon());
    events.emplace(last, std::move(arrival));
  }
};

/// Runs its scripts by the rules of fixtures/rank/session.cpp.
class SimulatedRank {
 public:
  SimulatedRank(Surroundings& around, int rank, const std::vector<AssignedCase>& cases);

  void start();
  void tell(const Order& order);
  void kill();

  /// The steps that it ran to their end with no failure and no release; and those that it skipped.
  std::set<std::string> passed;
  std::set<std::string> skipped;

 private:
  enum class State { running, in_host_call, in_nccl_call, finished, hung, stopped, dead };
  struct Progress {
    std::size_t line = 0;
    bool left_body = false;
    bool troubled = false;
    bool failed = false;
    bool skipped = false;
    bool cancelled = false;
    bool released = false;
    bool thrown = false;
  };

  void obey(const Order& order);
  void enter(const order::Proceed& next);
  void go_on();
  void run_line();
  void perform(const Line& line);
  void poll_nccl(int polls, int polls_since_cancel);
  void fail(bool fatal);
  void release();
  void finish();
  void die(event::Exited exit);
  void flush(bool stalled);
  void send(Event event);
  void report(Event event);
  std::string step_name() const { return steps_[step_].name(); }

  Surroundings& around_;
  int rank_;
  event::Registered tests_;
  std::vector<StepId> steps_;
  std::size_t step_ = 0;
  State state_ = State::running;
  Progress progress_;
  event::NcclCalls unsent_;
  Time last_event_;
  Time last_order_;
};

}  // namespace muster::simulation
