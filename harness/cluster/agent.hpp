#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"
#include "core/os/descriptor.hpp"

namespace muster {

inline constexpr const char* agent_subcommand = "agent";

/// What an agent is told on its command line. None of it is secret.
struct AgentOrders {
  std::string rank_variable;  ///< in which the launcher numbers its tasks
  std::string size_variable;
  std::string socket_name;
  int port = 0;
  std::vector<std::string> addresses;
  int processes = 0;
  Seconds node_timeout{};

  std::vector<std::string> words() const;
};

/// `muster agent WORDS...` is the task that a launcher starts for each rank. It finds the runner,
/// starts the rank, and passes on its events, output, files and exit. Since it outlives the rank,
/// the launcher sees no death to end the others for. Returns the exit code.
int be_agent(const std::vector<std::string>& words);

/// The part that follows the greeting. It returns when the runner hangs up or falls silent.
int serve_runner(Descriptor socket, int rank, Seconds node_timeout, bool under_srun);

/// Equal in processes that are on one node.
std::string own_node_id();

}  // namespace muster
