#pragma once

#include <filesystem>
#include <map>

#include "core/model/error.hpp"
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
  void require_a_recording(const RunState& state) const {
    if (folder_.empty() || recordings() != before_) return;
    if (state.so_far().verdict != Verdict::passed) return;
    throw MachineError("--collect saved nothing in " + folder_.string() +
                       ". Select a test that has a muster::Recorded");
  }

 private:
  using Recordings = std::map<std::filesystem::path, std::filesystem::file_time_type>;

  Recordings recordings() const {
    Recordings found;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
      if (entry.path().extension() == ".rec") found[entry.path()] = entry.last_write_time(ignored);
    }
    return found;
  }

  std::filesystem::path folder_;  ///< empty if nothing is collected
  Recordings before_;
};

}  // namespace muster
