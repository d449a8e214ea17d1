#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "core/model/checklist.hpp"
#include "harness/results/journal.hpp"
#include "harness/results/run_state.hpp"
#include "reporters/console/console.hpp"

namespace muster {

/// Where a live run's records go: to the journal, the state and the console.
class Results {
 public:
  /// `junit_copy` also gets the merged JUnit.
  Results(std::filesystem::path folder, std::optional<std::filesystem::path> junit_copy,
          Console& console);

  /// Throws MachineError if the journal cannot be written.
  void add(Record record);

  /// Records and announces an entry that fails the run.
  void add(const Gap& gap);

  /// Tells the console of a case's final result.
  void announce(std::size_t index);

  /// Writes the reports, and returns the run's exit code.
  int close(record::Closed closed);

  const RunState& state() const { return state_; }

 private:
  std::filesystem::path folder_;
  std::optional<std::filesystem::path> junit_copy_;
  Console& console_;
  Journal journal_;
  RunState state_;
  std::vector<bool> announced_;
};

}  // namespace muster
