#pragma once

// The Slurm job that the runner was started in. A step inherits the job's request for GPUs, and
// Slurm applies that to the step's own count of tasks. So a step of muster's, which has another
// count, would get only some of the job's GPUs.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/cluster/launcher_commands.hpp"

namespace muster {

struct SlurmJob {
  std::string id;
  std::map<std::string, int> gpus;  ///< by node; from `read_job`, by list of nodes, as "node[1-2]"
  std::vector<std::string> other_resources;  ///< what else it asked of each node, as "nic:1"
};

/// Reads the output of `scontrol --details show job ID`.
SlurmJob read_job(const std::string& id, std::string_view text);

/// Asks Slurm. Nothing outside a job, or if the user has chosen the steps' GPUs. Throws
/// MachineError.
std::optional<SlurmJob> find_job(const LauncherCall& call);

/// Within a job, removes the variables by which srun would divide GPUs among tasks, and those that
/// belong to the task that the runner itself runs in.
void drop_inherited_request(Environment& environment);

/// Makes every step take all of the job's GPUs on its nodes, also one that mpirun starts.
void request_all_gpus(const SlurmJob& job, Environment& environment);

/// Throws MachineError if the job holds more than `found` GPUs on this host.
void require_all_gpus(const SlurmJob& job, const std::string& host, int found);

}  // namespace muster
