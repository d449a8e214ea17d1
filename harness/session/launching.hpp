#pragma once

// What the subcommands must settle about launchers and MPI before any rank starts.

#include <memory>

#include "harness/cluster/cluster.hpp"
#include "harness/run/scheduler.hpp"
#include "harness/session/options.hpp"

namespace muster {

/// `mpirun -n 8 ./tests` must not start 64 ranks. Throws UsageError.
void refuse_foreign_launcher();

/// Null if the runner starts the ranks itself. Throws UsageError and MachineError.
std::unique_ptr<Cluster> cluster_for(const Options& options);

/// Throws UsageError for an MPI program whose ranks would each be a world of one, and pass.
void refuse_lone_mpi_ranks(const Options& options, const Work& work, Cluster* cluster);

/// As `list_in_world`, with the launcher starting the ranks.
std::optional<Listing> list_in_cluster(Cluster& cluster, const Options& options,
                                       const std::string& path, const Placement& placement,
                                       Cluster::RemoteCommand remote);

}  // namespace muster
