#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/gate/baseline.hpp"
#include "harness/supervise/attempt_result.hpp"

namespace muster {

struct GateSettings {
  std::optional<Baseline> baseline;
  double tolerance = 5;           ///< in percent
  int processes = 1;              ///< to sample every measurement in: more than one for a baseline
  bool is_being_renewed = false;  ///< the run saves to `baseline`, and so fills what that lacks
  Seconds budget{7};              ///< under --against, for each measurement
  bool can_trace = false;         ///< the ranks can tell which kernels a measurement runs
};

/// Decides which tests must measure again in fresh processes, and finds those that are slower than
/// their baseline. It does no I/O.
class Gate {
 public:
  /// A suspect is measured in this many processes before it fails.
  static constexpr std::size_t processes_for_a_suspect = 5;

  explicit Gate(const GateSettings& settings) : settings_(settings) {}

  /// Takes what one attempt measured. Returns nothing if the case must run again. What a test
  /// measured before it skipped counts too.
  std::optional<SpeedFindings> check(std::size_t case_index, BaselineKey where, Outcome outcome,
                                     std::vector<MeasurementRecord> records);

 private:
  const GateSettings& settings_;
  /// For each case in progress: what each of its processes measured.
  std::map<std::size_t, std::vector<std::vector<MeasurementRecord>>> taken_;
};

/// Adds what the runner knows of where a measurement was made.
void label(MeasurementRecord& record, const BaselineKey& where);

/// Of one measurement's records from several processes: the middle one, with all their medians.
MeasurementRecord middle_of(std::vector<MeasurementRecord> records);

/// As "25.0% slower than its baseline: 1.250 ms against 1.000 ms (5.0% allowed)".
std::string describe(const Standing& standing);

}  // namespace muster
