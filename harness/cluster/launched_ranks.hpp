#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/cluster/agent_connections.hpp"
#include "harness/cluster/relayed_source.hpp"
#include "harness/cluster/returned_files.hpp"
#include "harness/run/launch_backend.hpp"

namespace muster {

/// A node that the launcher has shown.
struct KnownNode {
  std::string name;  ///< by which the launcher knows it
  relay::Hello hello;
  std::optional<std::string> loss;  ///< what became of it, if it has fallen silent
};

/// A group's ranks, each behind an agent that the launcher starts.
class LaunchedRanks : public RankProcesses {
 public:
  struct Request {
    Tasks tasks;
    std::vector<NodeShare> shares;  ///< the same by position. Empty while the nodes are unknown
    std::vector<Gpu> locks;
    LaunchBackend::Notice notice;
    /// Takes the file that a rank writes to {junit}, where no files go to the output folder.
    std::function<void(int rank, const std::string& bytes)> take_answer;
  };

  LaunchedRanks(LauncherSession& session, std::vector<KnownNode>& nodes, Request request);

  bool get_ready() override;
  void complete_world(WorldSetup& world) const override;
  Environment base_environment() const override;
  Source& open_source(const Program& program, Source::Sink sink, Observer observer) override;
  void start(int rank, Launch launch, OutputSink output) override;
  void kill() override;
  std::optional<int> pid(int rank) const override { return ranks_.at(rank).pid; }
  std::optional<LauncherFacts> launcher() const override;
  void read_output(int rank) override;

  const AgentConnections& agents() const { return agents_; }

 private:
  struct Rank {
    int node = 0;
    OutputSink output;
    std::optional<int> pid;
    std::string last_output;
    std::optional<Time> abort_began;
    std::vector<Event> held;  ///< until its exit is known
    FileReceiver files;
    std::optional<event::Exited> exit;
    std::string loss;  ///< what became of its node or its agent
  };

  std::string host(int rank) const;
  void find_nodes();
  void lock_next_node();
  void take_message(int rank, relay::ToRunner message);
  void take_output(Rank& self, const std::string& bytes);
  void take_file(int rank, relay::FilePart& part);
  void take_event(int rank, Event event);
  bool launcher_fails_after_all();
  void lose(int rank, bool silent, const std::string& why);

  LauncherSession& session_;
  std::vector<KnownNode>& nodes_;
  Request request_;
  std::deque<Rank> ranks_;
  std::vector<int> unlocked_;  ///< a rank of each node that is yet to lock, the next one last
  std::map<std::string, int> file_owners_;
  std::string held_;
  bool any_unseen_exit_ = false;  ///< which only the launcher can explain
  Program program_;
  Observer observer_;
  std::unique_ptr<RelayedSource> source_;
  AgentConnections agents_;
};

}  // namespace muster
