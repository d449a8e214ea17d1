#include "tests/unit/supervise/program.hpp"

#include <algorithm>

namespace muster::simulation {
namespace {

bool is_call(const Line& line) { return line.deed <= Deed::nccl_call; }

bool can_happen(Deed deed, StepKind step) {
  if (deed == Deed::unregistered) return step == StepKind::test;
  if (deed == Deed::skip) return step != StepKind::start && step != StepKind::exit;
  return deed != Deed::exit_zero || step != StepKind::exit;
}

/// Returns false if that place in the script does not suit the deed.
bool edit(Script& script, Script::iterator place, Deed deed) {
  if (deed != Deed::missed_call && deed != Deed::different_call) {
    script.insert(place, {deed, 0, place == script.end() || place->tear_down});
    return true;
  }
  if (place == script.end() || !is_call(*place)) return false;
  if (deed == Deed::missed_call) {
    script.erase(place);
  } else {
    place->call += 100;
  }
  return true;
}

}  // namespace

std::vector<StepId> steps_of(const std::vector<event::SuiteOrder>& suites) {
  std::vector<StepId> steps = {{StepKind::start}};
  if (!suites.empty()) steps.push_back({StepKind::environment_set_up});
  for (const event::SuiteOrder& suite : suites) {
    steps.push_back({StepKind::suite_set_up, suite.suite});
    for (const std::string& test : suite.tests) steps.push_back({StepKind::test, test});
    steps.push_back({StepKind::suite_tear_down, suite.suite});
  }
  steps.push_back({StepKind::environment_tear_down});
  steps.push_back({StepKind::exit});
  return steps;
}

Program healthy_program(Dice& dice) {
  Program program{.world_size = 2 + dice.below(5),
                  .mismatch_gives_garbage = dice.one_in(2),
                  .nccl_waits_poll = !dice.one_in(3)};
  for (int suite = dice.below(2); suite >= 0; --suite) {
    const std::string name = "Suite" + std::to_string(suite);
    program.suites.push_back({name, {}});
    for (int test = dice.below(4); test >= 0; --test)
      program.suites.back().tests.push_back(name + ".Test" + std::to_string(test));
  }
  for (const StepId& step : steps_of(program.suites)) {
    Script script;
    const bool inside_main = step.kind != StepKind::start && step.kind != StepKind::exit;
    const int calls = inside_main ? dice.below(step.kind == StepKind::test ? 5 : 2) : 0;
    for (int call = 1; call <= calls; ++call)
      script.push_back({dice.one_in(2) ? Deed::host_call : Deed::nccl_call, call});
    if (step.kind == StepKind::test && dice.one_in(2)) script.push_back({Deed::host_call, 0, true});
    program.scripts[step.name()].assign(program.world_size, script);
  }
  return program;
}

Fault inject_fault(Program& program, Dice& dice) {
  const std::vector<StepId> steps = steps_of(program.suites);
  constexpr int first = static_cast<int>(Deed::expectation);
  constexpr int last = static_cast<int>(Deed::unregistered);
  for (;;) {
    Fault fault{steps[dice.below(steps.size())], dice.below(program.world_size),
                static_cast<Deed>(first + dice.below(last - first + 1))};
    if (!can_happen(fault.deed, fault.step.kind)) continue;
    if (fault.deed == Deed::unregistered) {
      program.unregistered.emplace(fault.step.name(), fault.rank);
      return fault;
    }
    Script& script = program.scripts.at(fault.step.name())[fault.rank];
    if (edit(script, script.begin() + dice.below(script.size() + 1), fault.deed)) return fault;
  }
}

Assignment assignment_for(const Program& program) {
  constexpr Seconds limit{20};
  Assignment assignment{.world_size = program.world_size, .limit = limit, .grace = Seconds(5)};
  for (const event::SuiteOrder& suite : program.suites) {
    for (const std::string& test : suite.tests)
      assignment.cases.push_back({{assignment.cases.size()}, test, limit});
  }
  return assignment;
}

}  // namespace muster::simulation
