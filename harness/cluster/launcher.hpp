#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/cluster/launcher_commands.hpp"
#include "harness/launch/child.hpp"
#include "harness/launch/lent_file.hpp"

namespace muster {

/// Whether --launcher may have this value: mpirun, srun, or a path or variant of them.
bool is_launcher_name(const std::string& name);

/// Asks the program which it is. Throws MachineError if it is missing or fails, and UsageError.
LauncherCall find_launcher(const std::string& name, const std::vector<std::string>& arguments);

/// The hosts that the user's arguments name, in their order.
std::vector<std::string> hosts_given_to(const LauncherCall& call);

/// One process of mpirun or srun.
class LauncherRun {
 public:
  /// Throws MachineError.
  LauncherRun(const LauncherCall& call, Tasks tasks, const std::vector<std::string>& command);

  Child& process() { return *process_; }

  /// All that it and its tasks have printed, less the agents' knocks and the secret.
  std::string output() const;
  bool agent_has_knocked() const;

  /// The end of that, for a message.
  std::string last_words() const;

 private:
  std::vector<std::string> secrets_;
  LentFile hosts_;
  LentFile output_;
  std::unique_ptr<Child> process_;
};

}  // namespace muster
