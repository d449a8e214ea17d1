#pragma once

#include "harness/cluster/cluster.hpp"
#include "harness/plan/plan.hpp"
#include "harness/session/options.hpp"

namespace muster {

/// The options with which Python is the program, and the operands are pytest's first arguments.
Options pytest_options(Options options);

/// Has every rank of a world collect the tests, since a suite may meet its peers as it is imported,
/// and merges their lists. `remote` has all but the command. Throws UsageError.
Binary list_pytest(const Options& options, const std::string& name, Cluster::RemoteCommand remote,
                   const Placement& placement, Cluster* cluster);

}  // namespace muster
