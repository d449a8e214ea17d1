#pragma once

// What differs in a trial whose subject is subject.py.

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/campaign/scenario.hpp"
#include "tests/support/process.hpp"

namespace muster::campaign {

/// Puts the subject and its scenario in the folder. Returns the runner's words for it.
inline testing_support::Words prepare_pytest(const Scenario& scenario,
                                             const std::filesystem::path& folder) {
  nlohmann::json json = {{"faults", nlohmann::json::array()}};
  for (const Test& test : scenario.tests)
    json["tests"].push_back({{"name", test.full_name()}, {"limit", test.limit}});
  for (const Fault& fault : scenario.faults) {
    json["faults"].push_back({{"subject", fault.subject},
                              {"point", name_of(fault.point)},
                              {"kind", name_of(fault.kind)},
                              {"ranks", fault.ranks},
                              {"detail", fault.detail}});
  }
  std::ofstream(folder / "scenario.json") << json;
  std::filesystem::copy(CAMPAIGN_PYTEST_SUBJECT, folder);
  return {"pytest", "--python", testing_support::python_for_tests(), "subject.py"};
}

/// "First.Test0" for the node id "subject.py::test[First.Test0]". Any other name stays.
inline std::string scenarios_name(const std::string& name) {
  const std::string start = "subject.py::test[";
  return name.starts_with(start) ? name.substr(start.size(), name.size() - start.size() - 1) : name;
}

}  // namespace muster::campaign
