#pragma once

#include <string>
#include <vector>

#include "harness/cluster/agent_connections.hpp"
#include "harness/sources/kinds.hpp"
#include "harness/sources/unpaced_source.hpp"

namespace muster {

/// The runner's end of the sources that the agents keep, one for each rank.
class RelayedSource : public UnpacedSource {
 public:
  RelayedSource(AgentConnections& agents, ProgramKind kind, Sink sink)
      : UnpacedSource(agents.size(), sink),
        agents_(agents),
        linked_(traits_of(kind).is_linked),
        direct_(std::move(sink)) {}

  void broadcast(const Order& order) override {
    const auto frame = std::make_shared<const std::string>(relay::encode(relay::ToAgent(order)));
    for (int rank = 0; rank < world_size(); ++rank) agents_.send(rank, frame);
    if (!linked_) UnpacedSource::broadcast(order);
  }

  void ask_for_stacks(int rank) override {
    agents_.send(rank, relay::encode(relay::AskForStacks{}));
  }

  void suspend(bool is_suspended) override {
    for (int rank = 0; rank < world_size(); ++rank)
      agents_.send(rank, relay::encode(relay::Suspend{is_suspended}));
  }

  void on_time() override { agents_.check_for_silence(); }
  void exited(int rank, event::Exited exit) override { take(rank, exit); }

  void take(int rank, Event event) {
    if (linked_ || std::holds_alternative<event::Stacks>(event))
      return direct_(rank, std::move(event));
    add(rank, {std::move(event)});
  }

 private:
  AgentConnections& agents_;
  bool linked_;
  Sink direct_;
};

}  // namespace muster
