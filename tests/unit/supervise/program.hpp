#pragma once

// What simulated ranks do, and how to draw it at random.

#include <map>
#include <random>
#include <string>
#include <vector>

#include "harness/supervise/assignment.hpp"

namespace muster::simulation {

/// The standard's distributions differ between libraries, and a seed must not.
class Dice {
 public:
  explicit Dice(int seed) : random_(seed) {}
  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int count) { return below(count) == 0; }

 private:
  std::mt19937 random_;
};

enum class Deed {
  host_call,
  nccl_call,  ///< and the wait for it
  expectation,
  assertion,
  skip,
  crash,
  silent_crash,
  exit_zero,
  hang,
  stop,
  // Faults that edit a script, and never stand in one.
  missed_call,
  different_call,
  unregistered,
};

struct Line {
  Deed deed = Deed::host_call;
  int call = 0;            ///< ranks agree on a call if this is equal
  bool tear_down = false;  ///< runs even after the body was left
};
using Script = std::vector<Line>;

struct Program {
  int world_size = 0;
  std::vector<event::SuiteOrder> suites;
  std::map<std::string, std::vector<Script>> scripts;  ///< by the step's name, then by rank
  std::multimap<std::string, int> unregistered;        ///< tests, and ranks that lack them
  bool mismatch_gives_garbage = false;                 ///< in place of a hang
  bool nccl_waits_poll = false;                        ///< else nothing can release them
};

struct Fault {
  StepId step;
  int rank = 0;
  Deed deed = Deed::crash;
};

/// The steps of a rank that runs these suites, from start-up to exit.
std::vector<StepId> steps_of(const std::vector<event::SuiteOrder>& suites);

Program healthy_program(Dice& dice);
Fault inject_fault(Program& program, Dice& dice);
Assignment assignment_for(const Program& program);

}  // namespace muster::simulation
