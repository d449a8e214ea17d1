#pragma once

#include <filesystem>
#include <map>

#include "harness/results/run_state.hpp"
#include "harness/run/settings.hpp"

namespace muster {

/// The folder of --collect, as it was before the run.
class Collection {
 public:
  explicit Collection(const RecordingSettings& settings)
      : folder_(settings.collect.value_or("")), before_(recordings()) {}

  /// Throws MachineError if the tests passed and saved nothing, since a replay would then take an
  /// earlier run's recordings for this one's.
  void require_a_recording(const RunState& state) const;

 private:
  using Recordings = std::map<std::filesystem::path, std::filesystem::file_time_type>;
  Recordings recordings() const;

  std::filesystem::path folder_;  ///< empty if nothing is collected
  Recordings before_;
};

}  // namespace muster
