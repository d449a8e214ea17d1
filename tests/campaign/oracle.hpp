#pragma once

// What a run must report, given the faults that fired. It follows the documented table of outcomes,
// and shares no code with the runner.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/campaign/scenario.hpp"

namespace muster::campaign {

/// What the ranks recorded: which of them did it, by subject.
struct Evidence {
  std::map<std::string, std::set<int>> fired;
  std::map<std::string, std::set<int>> ran;  ///< a test's body, to its end
};

/// One of the tests in result.json.
struct Entry {
  std::string name;
  std::string outcome;
  std::vector<int> blamed;
};

enum class Flaw { false_pass, wrong_outcome, wrong_blame, lost_result, leaked_process };

struct Complaint {
  Flaw flaw = Flaw::false_pass;
  std::string text;
};

std::vector<Complaint> judge(const Scenario& scenario, const Evidence& evidence,
                             const std::vector<Entry>& reported, int exit_code);

}  // namespace muster::campaign
