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
};

/// A group of live processes. It does the I/O for its supervisor: events in, commands carried out.
class Group {
 public:
  struct Context {
    const Settings& settings;
    LogFolder& logs;
    Console& console;
    std::function<Time()> now;
    /// Takes StepBegan, Noted, Result and Entry.
    std::function<void(Command)> report;
  };

  /// The processes must be ready.
  Group(Context context, Assignment assignment, GroupLaunch launch,
        std::unique_ptr<RankProcesses> processes);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  /// Call it after SIGCHLD.
  void notice_exits() { processes_->notice_exits(); }

  /// Throws MachineError if processes that were killed long ago are still there.
  void on_time();
  std::optional<Time> deadline() const { return supervisor_.deadline(); }

  void flush_logs();

  bool has_exited(int rank) const { return exited_.at(rank); }
  bool holding() const { return holding_; }
  void resume();
  void interrupt();
  void stop_after_step() { supervisor_.stop_after_step(); }

  bool over() const { return supervisor_.over(); }
  std::vector<AssignedCase> unfinished() const { return supervisor_.unfinished(); }
  const std::string& step_name() const { return step_name_; }

 private:
  Launch launch_of(const GroupLaunch& launch, const Environment& inherited, int rank) const;
  void take_event(int rank, Event event);
  void observe(int rank, Observation observation);
  void read_output();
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
  bool saw_exit_ = false;  ///< since the last `on_time`
  std::optional<Time> killed_at_;
  std::string step_name_ = StepId{}.name();
};

}  // namespace muster
