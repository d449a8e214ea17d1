#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <string>

#include "harness/cluster/launcher.hpp"
#include "harness/cluster/launcher_options.hpp"
#include "harness/cluster/slurm_job.hpp"
#include "harness/launch/timeout_clock.hpp"
#include "harness/sources/rank_listener.hpp"

namespace muster {

/// What all launches of a run share: the launcher, the secret, and the sockets for agents.
class LauncherSession {
 public:
  /// Throws MachineError and UsageError.
  explicit LauncherSession(const LauncherOptions& options);
  LauncherSession(const LauncherSession&) = delete;
  LauncherSession& operator=(const LauncherSession&) = delete;
  ~LauncherSession();

  const LauncherOptions& options() const { return options_; }
  const LauncherCall& launcher() const { return launcher_; }
  /// The job whose GPUs the ranks must all be given, if there is one.
  const std::optional<SlurmJob>& job() const { return job_; }
  EventLoop& loop() { return loop_; }
  TimeoutClock::Clock::time_point now() { return clock_.now(); }

  struct AgentLaunch {
    int id = 0;
    std::unique_ptr<LauncherRun> run;
  };

  /// Has the launcher start agents. `receiver` gets each once it has shown the secret.
  AgentLaunch launch_agents(const Tasks& tasks, const RankListener::Receiver& receiver);

  /// Gives the launcher a few seconds to exit after its agents, or kills it now if it is `stuck`.
  void end_launch(AgentLaunch launch, bool stuck);

  /// Until this is called, only agents on this machine can connect.
  void open_to_network();
  bool is_open_to_network() const { return !port_.socket; }

  /// Logs the launchers' output in this folder, and puts a file named `folder_token` there, by
  /// which an agent can tell whether its node shares the folder.
  void use_folder(const std::filesystem::path& folder);
  const std::filesystem::path& folder() const { return folder_; }
  std::string folder_token() const { return "." + listener_.name(); }

 private:
  struct EndingLauncher {
    std::unique_ptr<LauncherRun> run;
    TimeoutClock::Clock::time_point deadline;
  };
  void reap_launchers();

  LauncherOptions options_;
  LauncherCall launcher_;
  std::optional<SlurmJob> job_ = find_job(launcher_);
  std::string program_;
  std::string proof_ = random_word(32);
  ReservedPort port_;
  EventLoop& loop_ = EventLoop::of_runner();
  RankListener listener_{loop_};
  TimeoutClock clock_;
  int launches_ = 0;
  std::list<EndingLauncher> ending_;
  std::filesystem::path folder_;
  std::string unlogged_;
};

}  // namespace muster
