#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/listing.hpp"
#include "harness/launch/logs.hpp"
#include "harness/launch/scratch_folder.hpp"
#include "harness/run/launch_backend.hpp"
#include "harness/run/settings.hpp"
#include "harness/supervise/passes.hpp"
#include "reporters/console/console.hpp"

namespace muster {

/// What a group's processes are started with.
struct GroupLaunch {
  std::string heading;               ///< marks its start in the logs
  std::vector<std::string> command;  ///< of every rank, before placeholders and wrappers
  Program program;
  WorldSetup world;
  Environment variables;
  std::vector<std::string> wrapper;
};

/// The live processes of one job, as the runner's loop drives them.
class RunningJob {
 public:
  RunningJob() = default;
  RunningJob(const RunningJob&) = delete;
  RunningJob& operator=(const RunningJob&) = delete;
  virtual ~RunningJob() = default;

  /// Call it after SIGCHLD.
  virtual void notice_exits() = 0;

  /// Throws MachineError if processes that were killed long ago are still there.
  virtual void on_time() = 0;
  virtual std::optional<Time> deadline() const = 0;
  virtual void flush_logs() = 0;

  virtual bool has_exited(int rank) const = 0;
  virtual bool holding() const = 0;
  virtual void resume() = 0;
  virtual void interrupt() = 0;
  virtual void stop_after_step() = 0;

  virtual bool over() const = 0;
  virtual std::vector<AssignedCase> unfinished() const = 0;
  virtual const std::string& step_name() const = 0;
};

/// A group of live processes. It does the I/O for its supervisor: events in, commands carried out.
class Group final : public RunningJob {
 public:
  struct Context {
    const Settings& settings;
    LogFolder& logs;
    Console& console;
    std::function<Time()> now;
    /// Takes StepBegan, Noted, Result, Entry, TurnWanted and Shaken.
    std::function<void(Command)> report;
  };

  /// The processes must be ready.
  Group(Context context, Assignment assignment, GroupLaunch launch,
        std::unique_ptr<RankProcesses> processes);

  void notice_exits() override { processes_->notice_exits(); }
  void on_time() override;
  std::optional<Time> deadline() const override { return supervisor_.deadline(); }

  bool has_exited(int rank) const override { return exited_.at(rank); }
  bool holding() const override { return holding_; }
  void resume() override;
  void interrupt() override;
  void stop_after_step() override { supervisor_.stop_after_step(); }
  void give_turn(order::Turn turn) {
    carry_out(supervisor_.give_turn(std::move(turn), context_.now()));
  }
  /// For ranks that await a turn. They go on as soon as anything is asked of them.
  void suspend() { set_suspended(true); }

  void flush_logs() override;
  bool over() const override { return supervisor_.over(); }
  std::vector<AssignedCase> unfinished() const override { return supervisor_.unfinished(); }
  const std::string& step_name() const override { return step_name_; }

 private:
  Launch launch_of(const GroupLaunch& launch, const Environment& inherited, int rank) const;
  void take_event(int rank, Event event);
  void observe(int rank, Observation observation);
  void read_output();
  void set_suspended(bool is_suspended);
  void carry_out(Commands commands);
  void execute(Command command);
  std::string on_host(int rank) const { return launcher_ ? " on " + launcher_->hosts[rank] : ""; }
  void announce_hold(const std::vector<int>& ranks);

  Context context_;
  std::optional<LauncherFacts> launcher_;
  Passes supervisor_;
  std::deque<RankLog> logs_;
  std::optional<ScratchFolder> scratch_;
  std::unique_ptr<RankProcesses> processes_;
  Source& source_;
  std::vector<bool> exited_;
  std::deque<Command> pending_;
  bool executing_ = false;
  bool holding_ = false;
  bool is_suspended_ = false;
  bool saw_exit_ = false;  ///< since the last `on_time`
  std::optional<Time> killed_at_;
  std::string step_name_ = StepId{}.name();
};

}  // namespace muster
