#pragma once

#include <functional>

#include "harness/cli/preparation.hpp"

namespace muster {

/// What `profile` adds to a run.
class Escort {
 public:
  virtual ~Escort() = default;
  /// Once the run is planned. Throws UsageError.
  virtual void adjust(Work& work, Settings& settings) = 0;
  /// Calls `run`, before the reports are written. Both return the signal that interrupted, or 0.
  virtual int accompany(const std::filesystem::path& folder, const Ledger& ledger,
                        const std::function<int()>& run) = 0;
};

/// Lists, plans and runs the tests, writes the reports, and returns the exit code. Throws
/// UsageError before anything is written.
int conduct(const Options& options, Escort* escort = nullptr);

/// The same for the command in the operands.
int exec_command(const Options& given, Escort* escort);

}  // namespace muster
