#pragma once

#include <functional>

#include "harness/session/preparation.hpp"

namespace muster {

/// What `profile` adds to a run.
class RunHooks {
 public:
  virtual ~RunHooks() = default;
  /// Once the run is planned. Throws UsageError.
  virtual void adjust(Work& work, Settings& settings) = 0;
  /// Calls `run`, before the reports are written. Both return the signal that interrupted, or 0.
  virtual int around_run(const std::filesystem::path& folder, const RunState& state,
                         const std::function<int()>& run) = 0;
};

/// Lists, plans and runs the tests, writes the reports, and returns the exit code. Throws
/// UsageError before anything is written.
int run_session(const Options& whole, const std::vector<Options>& suites,
                RunHooks* hooks = nullptr);

/// For a run of one suite.
inline int run_session(const Options& options, RunHooks* hooks = nullptr) {
  return run_session(options, {options}, hooks);
}

}  // namespace muster
