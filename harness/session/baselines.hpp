#pragma once

// --baseline and --save-baseline, before and after a run.

#include "harness/run/scheduler.hpp"
#include "harness/session/options.hpp"

namespace muster {

/// Reads and checks the files, so that a bad one is a usage error before anything runs.
GateSettings gate_settings(const Options& options);

/// The baseline's entries for the run's binaries, each of which must have its test.
Checklist expected_of_baseline(const Work& work, const GateSettings& gate);

/// Where tests measured, and nothing was compared.
std::vector<Gap> idle_gates(const Work& work, const GateSettings& gate, const Report& report);

/// Saves nothing from a run that failed. Throws MachineError.
void save_baseline_if_asked(const Options& options, const Work& work, const RunState& state,
                            Console& console);

}  // namespace muster
