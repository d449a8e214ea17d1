#pragma once

// What a process of a subject is to do, by the scenario that its environment names.

#include <cstdint>
#include <string>

#include "tests/campaign/scenario.hpp"

namespace muster::campaign {

std::uint64_t scenario_seed();
const Scenario& scenario();

/// Whether this process is to register the test.
bool exists_here(const Test& test);

/// The fault that this process is to inject here, if any.
const Fault* fault_at(Point point, const std::string& subject);

/// Adds a line to the file that `record_variable` names.
void record(const std::string& what, const std::string& subject);

}  // namespace muster::campaign
