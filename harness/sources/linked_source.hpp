#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "harness/sources/source.hpp"

namespace muster {

/// Ranks that are linked with muster, which connect to the runner and send their own events.
class LinkedSource : public Source {
 public:
  explicit LinkedSource(const SourceSetup& setup);
  LinkedSource(const LinkedSource&) = delete;
  LinkedSource& operator=(const LinkedSource&) = delete;
  ~LinkedSource() override { listener_.forget(group_); }

  void prepare(int rank, Launch& launch) override;
  void started(int /*rank*/, int keeper) override { keepers_.push_back(keeper); }
  void broadcast(const Order& order) override;
  void ask_for_stacks(int rank) override;
  void suspend(bool is_suspended) override;
  void exited(int rank, event::Exited exit) override;
  std::optional<int> pid(int rank) const override { return ranks_.at(rank).pid; }

 private:
  struct Rank {
    std::unique_ptr<Channel> channel;
    std::optional<int> pid;
    bool expected = true;
  };

  void attach(const protocol::Greeting& greeting, std::unique_ptr<Channel> channel);
  std::optional<Event> next_event(int rank, bool& garbled);
  /// False once there is nothing more to read for now.
  bool receive(int rank);
  void disconnect(int rank);
  std::set<int> find_process_groups() const;
  /// Delivers the last events of a rank's process that has ended.
  void drain(int rank);

  RankListener& listener_;
  int group_;
  int first_rank_;
  Sink sink_;
  std::string address_;
  std::vector<Rank> ranks_;
  std::vector<int> keepers_;
  /// Of the ranks and all that they have started. Found once for each measurement.
  std::set<int> process_groups_;
  std::size_t awaited_;
  /// The welcome, and the orders that a rank has missed by connecting late.
  std::string backlog_;
  std::string welcome_ = backlog_;
  bool restarted_;
  bool preload_;
};

}  // namespace muster
