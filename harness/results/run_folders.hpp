#pragma once

// Finished runs, as their folders tell them.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/model/checklist.hpp"
#include "harness/results/run_state.hpp"

namespace muster {

/// A run as its journal tells it. Throws UsageError.
RunState replay(const std::filesystem::path& folder);
RunState replay_journal(const std::filesystem::path& path);

/// Every folder at or below these that is a run's, should be one, or cannot be looked into. Each
/// comes once. `output` is where the caller will write. Throws UsageError if one has none.
std::vector<std::string> find_runs(const std::vector<std::string>& folders,
                                   const std::optional<std::filesystem::path>& output);

struct CombinedRuns {
  Report report;
  bool only_empty_shards = false;
};

/// One verdict over these runs. It expects each to be readable, and each shard of a selection once,
/// or just the shard that is `meant`. Fills in the manifest's machine, ranks and scope only. With
/// `latest`, runs that continue each other count as one.
CombinedRuns combine_runs(const std::vector<std::string>& runs, const std::optional<Shard>& meant,
                          bool latest);

}  // namespace muster
