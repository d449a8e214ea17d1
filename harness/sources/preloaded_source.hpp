#pragma once

#include <chrono>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness/sources/unpaced_source.hpp"

namespace muster {

/// For programs that are not linked with muster. The preloaded library connects from any process
/// of a rank that has something to tell, so a rank has any number of connections.
class PreloadedSource : public UnpacedSource {
 public:
  explicit PreloadedSource(const SourceSetup& setup);
  PreloadedSource(const PreloadedSource&) = delete;
  PreloadedSource& operator=(const PreloadedSource&) = delete;
  ~PreloadedSource() override { listener_.forget(group_); }

  void prepare(int rank, Launch& launch) override;
  void started(int rank, int keeper) override { ranks_.at(rank).keeper = keeper; }
  void ask_for_stacks(int rank) override;
  void on_time() override;

 protected:
  struct Process {
    std::unique_ptr<Channel> channel;
    int pid = 0;
    std::string name;
    bool is_command = false;  ///< the keeper started it, so its end is the rank's
  };

  int rank_in_world(int rank) const { return first_rank_ + rank; }

  /// Takes each event but stacks.
  virtual void take(int rank, Process& process, Event event) = 0;
  virtual void closed(int /*rank*/, const Process& /*process*/) {}

  /// Takes the last events of a rank that has ended.
  void drain(int rank);

  /// Tells of a crash that need not be the rank's end, as behind a script.
  void remark_on_crash(int rank, const Process& process, const event::Dying& dying);

 private:
  struct Answer {
    std::string name;
    bool has_children = false;
    std::optional<std::string> stacks;
  };
  struct Rank {
    int keeper = 0;
    std::list<Process> processes;
    std::map<int, Answer> asked;  ///< by pid
    std::optional<std::chrono::steady_clock::time_point> first_answer;
  };

  void attach(const protocol::Greeting& greeting, std::unique_ptr<Channel> channel);
  /// False once there is nothing more to read for now. The process may then have been removed.
  bool receive(int rank, Process& process);
  void remove(int rank, const Process& process);
  void take_stacks(int rank, int pid, std::string text);
  void give_stacks(int rank);

  RankListener& listener_;
  int group_;
  int first_rank_;
  bool preload_;
  std::string address_;
  std::vector<Rank> ranks_;
};

}  // namespace muster
