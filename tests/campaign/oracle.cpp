#include "tests/campaign/oracle.hpp"

#include <algorithm>

namespace muster::campaign {
namespace {

bool is_red(const Entry& entry) { return entry.outcome != "passed" && entry.outcome != "skipped"; }

/// The smaller side, or everyone on a tie.
std::vector<int> minority(const std::set<int>& side, int world_size) {
  const auto lead = 2 * std::ssize(side) - world_size;
  std::vector<int> ranks;
  for (int rank = 0; rank < world_size; ++rank) {
    if (lead == 0 || side.contains(rank) == (lead < 0)) ranks.push_back(rank);
  }
  return ranks;
}

Entry consequence(const Fault& fault, const std::set<int>& fired, int world_size) {
  const std::string name = fault.subject + " (" + name_of(fault.kind) + ", " +
                           name_of(fault.point) + ", detail " + std::to_string(fault.detail) + ")";
  const std::vector<int> culprits(fired.begin(), fired.end());
  const bool all = std::ssize(fired) == world_size;
  const bool uncaught = fault.point == Point::start_up || fault.point == Point::destructor ||
                        fault.point == Point::exit;
  switch (fault.kind) {
    case Kind::signal:
    case Kind::exit:
    case Kind::stack_overflow:
    case Kind::closed_descriptors:
      return {name, "crashed", culprits};
    case Kind::stop:
    case Kind::hang:
      return {name, "timed_out", all ? std::vector<int>() : culprits};
    case Kind::assertion:
    case Kind::expectation:
      return {name, "failed", culprits};
    case Kind::exception:
      return {name, uncaught ? "crashed" : "failed", culprits};
    case Kind::skip:
      return all ? Entry{name, "skipped"} : Entry{name, "diverged", culprits};
    case Kind::missed_collective:
    case Kind::extra_collective:
    case Kind::different_collective:
    case Kind::unregistered:
    case Kind::unlisted:
      return all ? Entry{name, "passed"} : Entry{name, "diverged", minority(fired, world_size)};
    default:
      return {name, "passed"};
  }
}

struct Expectations {
  std::map<std::string, Entry> tests;
  std::vector<Entry> outside_tests;  ///< in the order of the run
};

Expectations expect(const Scenario& scenario, const Evidence& evidence) {
  Expectations expected;
  for (const Test& test : scenario.tests)
    expected.tests[test.full_name()] = {test.full_name(), "passed"};
  for (const Fault& fault : scenario.faults) {
    const auto fired = evidence.fired.find(fault.subject);
    if (fired == evidence.fired.end()) continue;
    const Entry entry = consequence(fault, fired->second, scenario.world_size);
    if (expected.tests.contains(fault.subject)) {
      expected.tests[fault.subject] = entry;
      continue;
    }
    if (is_red(entry)) expected.outside_tests.push_back(entry);
    if (fault.point > Point::suite_set_up || entry.outcome == "passed") continue;
    for (const Test& test : scenario.tests) {
      if (fault.subject == whole_program || fault.subject == test.suite)
        expected.tests[test.full_name()].outcome = is_red(entry) ? "not_run" : "skipped";
    }
  }
  return expected;
}

std::string text_of(const Entry& entry) {
  std::string text = entry.outcome + " [";
  for (const int rank : entry.blamed)
    text += (text.back() == '[' ? "" : " ") + std::to_string(rank);
  return text + "]";
}

void compare(const Entry& expected, const Entry& got, std::vector<Complaint>& complaints) {
  if (got.outcome == expected.outcome && got.blamed == expected.blamed) return;
  const Flaw flaw = got.outcome == expected.outcome ? Flaw::wrong_blame
                    : got.outcome == "passed" || (is_red(expected) && !is_red(got))
                        ? Flaw::false_pass
                    : expected.outcome == "passed" || got.outcome == "absent" ? Flaw::lost_result
                                                                              : Flaw::wrong_outcome;
  complaints.push_back(
      {flaw, expected.name + ": expected " + text_of(expected) + ", got " + text_of(got)});
}

int exit_code_for(const Expectations& expected) {
  bool any_passed = false;
  for (const auto& [name, entry] : expected.tests) {
    if (is_red(entry)) return 1;
    any_passed = any_passed || entry.outcome == "passed";
  }
  return !expected.outside_tests.empty() ? 1 : any_passed ? 0 : 77;
}

}  // namespace

std::vector<Complaint> judge(const Scenario& scenario, const Evidence& evidence,
                             const std::vector<Entry>& reported, int exit_code) {
  Expectations expected = expect(scenario, evidence);
  std::vector<Complaint> complaints;
  if (const int due = exit_code_for(expected); exit_code != due) {
    complaints.push_back(
        {exit_code == 0 ? Flaw::false_pass : Flaw::wrong_outcome,
         "the run exited " + std::to_string(exit_code) + ", not " + std::to_string(due)});
  }
  std::vector<Entry> others;
  for (const Entry& entry : reported) {
    const auto test = expected.tests.extract(entry.name);
    if (!test) {
      others.push_back(entry);
      continue;
    }
    compare(test.mapped(), entry, complaints);
    const auto ran = evidence.ran.find(entry.name);
    if (entry.outcome == "passed" &&
        (ran == evidence.ran.end() || std::ssize(ran->second) != scenario.world_size)) {
      complaints.push_back({Flaw::false_pass, entry.name + " passed, but not every rank ran it"});
    }
  }
  const Entry absent{.outcome = "absent"};
  for (const auto& [name, entry] : expected.tests) compare(entry, absent, complaints);
  const std::vector<Entry>& due = expected.outside_tests;
  for (std::size_t i = 0; i < std::max(due.size(), others.size()); ++i) {
    compare(i < due.size() ? due[i] : Entry{others[i].name, "absent"},
            i < others.size() ? others[i] : absent, complaints);
  }
  return complaints;
}

}  // namespace muster::campaign
