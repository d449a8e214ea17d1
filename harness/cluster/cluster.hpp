#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/model/listing.hpp"
#include "harness/cluster/launched_ranks.hpp"
#include "harness/launch/capture.hpp"

namespace muster {

/// The nodes that a launcher starts ranks on. Any call may throw MachineError.
class Cluster : public LaunchBackend {
 public:
  explicit Cluster(const LauncherOptions& options) : session_(options) {}

  /// Finds the nodes and probes them, unless `each` describes every node. Call it first, and once.
  Machine survey(const std::optional<Machine>& each, Seconds probe_limit);

  /// Whether the runner's machine is its only node.
  bool is_only_here() const { return only_here_; }

  LauncherKind launcher_kind() const { return session_.launcher().kind; }

  /// Sets the run's output folder. Call it before `reserve`.
  void use_folder(const std::filesystem::path& folder) { session_.use_folder(folder); }

  std::unique_ptr<RankProcesses> reserve(const Placement& placement, const std::vector<Gpu>& locks,
                                         Notice notice) override;
  std::optional<std::string> obstacle(const Placement& placement) const override;

  /// A command for each rank, which writes its answer to {junit}.
  struct RemoteCommand {
    std::vector<std::string> command;  ///< placeholders are filled in after its first word
    Environment variables;
    WorldSetup world;
    Seconds limit{};       ///< 0 is none
    bool as_ranks = true;  ///< otherwise it has only the launcher's variables
  };
  struct Answer {
    std::string file;
    Captured how;
  };

  /// Returns early if a rank fails.
  std::vector<Answer> run_on_ranks(const RemoteCommand& remote, const Placement& placement);

 private:
  LaunchedRanks::Request request_for(const Placement& placement) const;
  std::vector<Answer> run_remotely(const RemoteCommand& remote, LaunchedRanks::Request request,
                                   const std::function<void(const AgentConnections&)>& when_ready);
  void name_nodes(const AgentConnections& agents);

  LauncherSession session_;
  std::vector<KnownNode> nodes_;
  bool only_here_ = false;
};

/// A node as a launcher's task sees it.
struct SeenNode {
  std::string host;
  std::string address;  ///< empty for the runner's own machine
};

/// Matches each node to one of the hosts that the launcher was `given`, since the launcher may not
/// know a node by its host name. `own` are this machine's addresses.
std::vector<std::string> launchers_names(const std::vector<SeenNode>& nodes,
                                         std::vector<std::string> given,
                                         const std::vector<std::string>& own);

}  // namespace muster
