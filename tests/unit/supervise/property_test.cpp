// The supervisor against simulated groups, under random programs, faults and orders of events.

#include <gtest/gtest.h>

#include "tests/unit/supervise/simulation.hpp"

namespace muster::simulation {
namespace {

std::string verdict(Outcome outcome, const std::vector<int>& blamed = {}) {
  return std::string(name_of(outcome)) + testing::PrintToString(blamed);
}

using Verdicts = std::multimap<std::string, std::string>;

Verdicts verdicts_of(const Run& run) {
  Verdicts verdicts;
  for (const auto* list : {&run.cases, &run.entries}) {
    for (const auto& [name, result] : *list)
      verdicts.emplace(name, verdict(result.outcome, result.blamed_ranks));
  }
  return verdicts;
}

/// The table of outcomes.
std::string verdict_for(const Fault& fault, int world_size) {
  switch (fault.deed) {
    case Deed::expectation:
    case Deed::assertion:
      return verdict(Outcome::failed, {fault.rank});
    case Deed::crash:
    case Deed::silent_crash:
    case Deed::exit_zero:
      return verdict(Outcome::crashed, {fault.rank});
    case Deed::hang:
    case Deed::stop:
      return verdict(Outcome::timed_out, {fault.rank});
    default:
      const bool tie = world_size == 2 && fault.deed != Deed::skip;
      return verdict(Outcome::diverged, tie ? std::vector{0, 1} : std::vector{fault.rank});
  }
}

Verdicts verdicts_due(const Program& program, const Fault& fault) {
  Verdicts due = {{fault.step.name(), verdict_for(fault, program.world_size)}};
  for (const event::SuiteOrder& suite : program.suites) {
    const bool kept_from_running =
        fault.step.kind < StepKind::suite_set_up ||
        (fault.step.kind == StepKind::suite_set_up && fault.step.subject == suite.suite);
    for (const std::string& test : suite.tests) {
      if (!due.contains(test))
        due.emplace(test, verdict(kept_from_running ? Outcome::not_run : Outcome::passed));
    }
  }
  return due;
}

TEST(SimulatedGroup, OneFaultGetsItsOutcomeAndBlameInAnyOrderOfEvents) {
  for (int seed = 0; seed < 1000; ++seed) {
    Dice dice(seed);
    Program program = healthy_program(dice);
    const Fault fault = inject_fault(program, dice);
    Assignment assignment = assignment_for(program);
    assignment.hold = dice.one_in(5);
    for (int order = 0; order < 2; ++order) {
      const simulation::Run run = simulate(program, assignment, dice);
      ASSERT_TRUE(run.ended) << "seed " << seed;
      ASSERT_EQ(verdicts_of(run), verdicts_due(program, fault))
          << "seed " << seed << ", deed " << static_cast<int>(fault.deed);
    }
  }
}

void check_against_the_truth(const Assignment& assignment, Run& run) {
  for (const AssignedCase& one : assignment.cases)
    ASSERT_EQ(run.cases.count(one.name) + run.left_over.count(one.name), 1U) << one.name;
  for (const auto& [name, result] : run.cases) {
    if (result.outcome != Outcome::passed) continue;
    const auto excused = assignment.allow_partial_skips ? std::ssize(run.skipped[name]) : 0;
    ASSERT_FALSE(run.passed[name].empty()) << name;
    ASSERT_EQ(std::ssize(run.passed[name]) + excused, assignment.world_size) << name;
  }
}

TEST(SimulatedGroup, ManyFaultsEndWithOneOutcomeEachAndNoFalsePass) {
  std::set<Outcome> seen;
  for (int seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Dice dice(seed);
    Program program = healthy_program(dice);
    for (int faults = dice.below(8); faults > 0; --faults) inject_fault(program, dice);
    if (dice.one_in(4)) {
      const std::vector<StepId> steps = steps_of(program.suites);
      for (Script& script : program.scripts.at(steps[1 + dice.below(steps.size() - 2)].name()))
        script.insert(script.begin(), {Deed::skip});
    }
    Assignment assignment = assignment_for(program);
    assignment.grace = Seconds(dice.one_in(4) ? 0 : 5);
    assignment.hold = dice.one_in(4);
    assignment.allow_partial_skips = dice.one_in(4);
    assignment.fail_fast = dice.one_in(4);
    for (AssignedCase& one : assignment.cases) one.stop_if_bad = assignment.fail_fast;
    std::optional<Seconds> interrupt;
    if (dice.one_in(4)) interrupt = Seconds(dice.below(dice.one_in(2) ? 1000 : 30000) / 1000.0);

    simulation::Run run = simulate(program, assignment, dice, interrupt);
    ASSERT_TRUE(run.ended);
    ASSERT_NO_FATAL_FAILURE(check_against_the_truth(assignment, run));
    for (const auto& entry : run.cases) seen.insert(entry.second.outcome);
  }
  EXPECT_EQ(seen, std::set({Outcome::passed, Outcome::skipped, Outcome::failed, Outcome::crashed,
                            Outcome::timed_out, Outcome::diverged, Outcome::not_run}));
}

}  // namespace
}  // namespace muster::simulation
