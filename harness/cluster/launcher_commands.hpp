#pragma once

// The command lines of mpirun and srun. Pure.

#include <optional>
#include <string>
#include <vector>

#include "harness/launch/environment.hpp"

namespace muster {

enum class LauncherKind { open_mpi, hydra, slurm };

/// A launcher, with the user's arguments and environment for it.
struct LauncherCall {
  LauncherKind kind = LauncherKind::open_mpi;
  std::string program;
  std::vector<std::string> arguments;
  Environment environment;
};

struct HostShare {
  std::string host;  ///< as the launcher knows it
  int tasks = 0;
};

/// The tasks that a launcher is to start.
struct Tasks {
  std::vector<HostShare> hosts;  ///< if empty, one task goes on each node
  std::optional<int> nodes;      ///< without `hosts`: how many nodes; by default all
  bool only_here = false;        ///< the launcher has no node but the runner's
  std::string host_file;         ///< for srun: holds `host_lines`

  /// 0 if the launcher chooses.
  int count() const;
};

/// One line for each task.
std::string host_lines(const std::vector<HostShare>& hosts);

/// The words before the task's command, and the launcher's environment. The user's own choice of
/// hosts is left out where `tasks` names them.
std::pair<std::vector<std::string>, Environment> command_for(const LauncherCall& call,
                                                             const Tasks& tasks);

/// Throws UsageError for an argument that sets a count of tasks or nodes, which the plan decides.
void check_arguments(const LauncherCall& call);

/// Whether the user says which GPUs a Slurm step gets, or hides them all from mpirun's ranks.
bool chooses_gpus(const LauncherCall& call);

/// The values of the arguments that name hosts.
struct NamedHosts {
  std::vector<std::string> lists;
  std::vector<std::string> files;
};
NamedHosts named_hosts(const LauncherCall& call);

/// The hosts in a list such as "a:2,b", or in a host file, each once.
std::vector<std::string> hosts_in(const std::string& text);

/// The names of the variables that hold a task's number and the count of tasks.
std::pair<const char*, const char*> task_variables(LauncherKind kind);

}  // namespace muster
