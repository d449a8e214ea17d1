#pragma once

#include <string>
#include <vector>

#include "core/model/report.hpp"
#include "core/os/descriptor.hpp"

namespace muster {

inline constexpr const char* agent_subcommand = "agent";

/// An agent's command line. Other users can read it, so it holds no secret.
struct AgentArguments {
  std::string rank_variable;  ///< in which the launcher numbers its tasks
  std::string size_variable;
  std::string socket_name;
  int port = 0;
  std::vector<std::string> addresses;
  int launch_id = 0;  ///< which run of the launcher started the agent
  Seconds node_timeout{};

  std::vector<std::string> words() const;
};

/// `muster agent WORDS...` is the task that a launcher starts for each rank. It connects to the
/// runner, starts the rank, and relays its events, output, files and exit. It outlives the rank, so
/// the launcher does not end the other ranks when one dies. Returns the exit code.
int run_agent(const std::vector<std::string>& words);

/// The agent's main loop. Returns when the runner closes the connection or becomes unreachable.
int serve_runner(Descriptor socket, int rank, Seconds node_timeout, bool under_srun);

}  // namespace muster
