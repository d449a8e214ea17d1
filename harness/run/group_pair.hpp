#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "harness/gate/turns.hpp"
#include "harness/run/group.hpp"
#include "harness/run/scheduler.hpp"

namespace muster {

/// A job under --against: a group of the new build and one of the old, on the same GPUs. It carries
/// out their TurnSchedule, and keeps the new build's good results back until both have ended.
class GroupPair final : public RunningJob {
 public:
  /// Both must be ready. `old_processes` is null unless both builds have some of the job's tests.
  /// The scheduler and the job must outlive this.
  GroupPair(Group::Context context, Scheduler& scheduler, const Job& job,
            std::unique_ptr<RankProcesses> processes, std::unique_ptr<RankProcesses> old_processes);

  void notice_exits() override;
  void on_time() override;
  std::optional<Time> deadline() const override;
  void flush_logs() override;
  void interrupt() override;
  void stop_after_step() override;
  bool over() const override { return over_; }
  std::vector<AssignedCase> unfinished() const override;
  const std::string& step_name() const override;

  // --debug and --hold cannot go with --against.
  bool has_exited(int /*rank*/) const override { return over_; }
  bool holding() const override { return false; }
  void resume() override {}

 private:
  struct Member {
    Assignment assignment;
    std::unique_ptr<RankProcesses> processes;  ///< until it starts
    std::unique_ptr<Group> group;
  };

  Member& member(Build build) { return members_.at(static_cast<std::size_t>(build)); }
  const Member& member(Build build) const { return members_.at(static_cast<std::size_t>(build)); }
  bool has_ended(Build build) const;
  void start(Build build);
  void take(Build build, Command command);
  void give_turns();
  bool awaits_old_result() const;
  void conclude();

  Group::Context context_;
  Scheduler& scheduler_;
  const Job& job_;
  Time began_ = context_.now();
  std::array<Member, 2> members_;
  TurnSchedule schedule_;
  Commands withheld_;
  std::map<std::size_t, std::vector<RankResult>> old_results_;  ///< by case
  std::map<std::size_t, LoadedFiles> loaded_;
  bool interrupted_ = false;
  bool over_ = false;
};

}  // namespace muster
