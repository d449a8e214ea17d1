#include "harness/supervise/step_sequence.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>
#include <unordered_map>

#include "core/text/phrases.hpp"
#include "harness/supervise/case_results.hpp"
#include "harness/supervise/vote.hpp"

namespace muster {
namespace {

std::vector<RankResult> diverged(int world_size, const std::vector<int>& odd,
                                 const std::string& cause) {
  std::vector<RankResult> results(world_size,
                                  {.outcome = Outcome::diverged, .held_up = true, .cause = cause});
  for (const int rank : odd) results[rank].held_up = false;
  return results;
}

std::vector<RankResult> registered_by_some(int world_size, const std::vector<int>& having) {
  Vote vote;
  for (int rank = 0; rank < world_size; ++rank) {
    vote.add(rank, std::binary_search(having.begin(), having.end(), rank) ? "has" : "lacks");
  }
  return diverged(world_size, vote.minority(),
                  "only " + rank_list(having) + " registered this test");
}

void add_holder(std::vector<int>& holders, int rank) {
  if (holders.empty() || holders.back() != rank) holders.push_back(rank);
}

std::vector<command::Entry> unlisted_tests(const Assignment& assignment,
                                           const std::vector<event::Registered>& ranks) {
  std::map<std::string, std::vector<int>> holders;
  for (int rank = 0; rank < assignment.world_size && assignment.is_unlisted; ++rank) {
    for (const std::string& name : ranks[rank].all) {
      if (assignment.is_unlisted(name)) add_holder(holders[name], rank);
    }
  }
  std::vector<command::Entry> entries;
  entries.reserve(holders.size());
  for (const auto& [name, having] : holders) {
    entries.push_back(
        {StepId{StepKind::test, name},
         having.size() < ranks.size()
             ? registered_by_some(assignment.world_size, having)
             : not_run(assignment.world_size,
                       "the ranks registered this test, but it was not there when the binary was "
                       "listed. Which tests exist must not depend on the world"),
         true});
  }
  return entries;
}

std::vector<PlannedStep> steps_for(const Assignment& assignment, const event::Registered& tests,
                                   std::unordered_map<std::string_view, std::size_t> positions,
                                   std::size_t first, std::size_t end) {
  const std::vector<AssignedCase>& cases = assignment.cases;
  const bool any_gpu = (first == 0 || end == cases.size()) &&
                       std::any_of(cases.begin(), cases.end(), std::mem_fn(&AssignedCase::gpu));
  std::vector<PlannedStep> steps;
  // With no test to run, GoogleTest leaves out the environments' set-up.
  if (first == 0 && !tests.order.empty())
    steps.push_back({{StepKind::environment_set_up}, {}, any_gpu});
  for (const event::SuiteOrder& suite : tests.order) {
    const std::size_t set_up = steps.size();
    steps.push_back({{StepKind::suite_set_up, suite.suite}});
    for (const std::string& name : suite.tests) {
      PlannedStep step{{StepKind::test, name}};
      if (const auto assigned = positions.extract(name)) {
        step.position = assigned.mapped();
        step.gpu = assignment.cases[assigned.mapped()].gpu;
      }
      steps[set_up].gpu = steps[set_up].gpu || step.gpu;
      steps.push_back(std::move(step));
    }
    steps.push_back({{StepKind::suite_tear_down, suite.suite}, {}, steps[set_up].gpu});
  }
  if (end < cases.size()) {
    steps.push_back({{StepKind::start}, {}, false, cases[end].seed});
    return steps;
  }
  steps.push_back({{StepKind::environment_tear_down}, {}, any_gpu});
  steps.push_back({{StepKind::exit}, {}, any_gpu});
  return steps;
}

}  // namespace

void bring_forward(std::vector<PlannedStep>& steps, std::size_t next, const StepId& wanted) {
  const auto here = steps.begin() + static_cast<std::ptrdiff_t>(next);
  if (here->id == wanted || here->id.kind != wanted.kind) return;
  const auto is_test = [](const PlannedStep& step) { return step.id.kind == StepKind::test; };
  const bool suite = wanted.kind == StepKind::suite_set_up;
  const auto end = suite ? steps.end() : std::find_if_not(here, steps.end(), is_test);
  const auto found =
      std::find_if(here, end, [&](const PlannedStep& step) { return step.id == wanted; });
  if (found == end) return;
  if (!suite) return std::iter_swap(here, found);
  std::rotate(here, found, std::find_if_not(found + 1, end, is_test) + 1);
}

StepSequence make_step_sequence(const Assignment& assignment, std::size_t first,
                                const std::vector<event::Registered>& ranks) {
  const int world_size = assignment.world_size;
  std::unordered_map<std::string_view, std::size_t> positions;
  const std::vector<AssignedCase>& cases = assignment.cases;
  std::size_t end = first;
  for (; end < cases.size() && cases[end].round == cases[first].round; ++end)
    positions[cases[end].name] = end;

  std::vector<std::vector<int>> holders(end - first);
  Vote orders;
  for (int rank = 0; rank < world_size; ++rank) {
    std::string order;
    for (const event::SuiteOrder& suite : ranks[rank].order) {
      for (const std::string& name : suite.tests) {
        if (const auto found = positions.find(name); found != positions.end()) {
          add_holder(holders[found->second - first], rank);
        }
        order.append(name).push_back('\0');
      }
    }
    orders.add(rank, order);
  }

  StepSequence sequence{.entries = unlisted_tests(assignment, ranks), .end = end};
  for (std::size_t i = 0; i < holders.size(); ++i) {
    if (holders[i].size() == ranks.size()) continue;
    sequence.lacking.emplace_back(
        first + i, holders[i].empty()
                       ? not_run(world_size,
                                 "the binary listed this test, but no rank registered it. "
                                 "Names must be the same in every process")
                       : registered_by_some(world_size, holders[i]));
  }
  if (const std::vector<int> odd = orders.minority(); odd.empty()) {
    sequence.steps = steps_for(assignment, ranks.front(), std::move(positions), first, end);
  } else if (sequence.lacking.empty()) {
    sequence.entries.push_back(
        {StepId{},
         diverged(world_size, odd, "the ranks would run their tests in different orders")});
  }
  return sequence;
}

}  // namespace muster
