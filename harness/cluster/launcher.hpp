#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/cluster/launcher_commands.hpp"
#include "harness/launch/child.hpp"
#include "harness/launch/memory_file.hpp"

namespace muster {

/// Whether --launcher may have this value: mpirun, srun, or a path or variant of them.
bool is_launcher_name(const std::string& name);
bool is_srun(const std::string& name);

/// Identifies the launcher by its --version.
/// Throws MachineError if it is missing or fails, and UsageError.
LauncherCall find_launcher(const std::string& name, const std::vector<std::string>& arguments);

/// The hosts that the user's arguments name, in their order.
std::vector<std::string> hosts_given_to(const LauncherCall& call);

/// One process of mpirun or srun.
class LauncherRun {
 public:
  /// The call's environment must hold the run's secret. Throws MachineError.
  LauncherRun(const LauncherCall& call, Tasks tasks, const std::vector<std::string>& command);

  Child& process() { return *process_; }

  /// All that it and its tasks have printed, without listen requests and with the secret masked.
  std::string output() const;
  bool has_listen_request() const;

  /// The output, shortened for an error message.
  std::string output_excerpt() const;

 private:
  std::vector<std::string> secrets_;
  MemoryFile hosts_;
  MemoryFile output_;
  std::unique_ptr<Child> process_;
};

}  // namespace muster
