#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/cluster/launcher.hpp"
#include "harness/cluster/launcher_options.hpp"
#include "harness/cluster/network.hpp"
#include "harness/launch/attentive_clock.hpp"
#include "harness/sources/rank_listener.hpp"

namespace muster {

/// What all launches of a run share: the launcher, the secret, and the sockets that agents call.
class LauncherSession {
 public:
  /// Throws MachineError and UsageError.
  explicit LauncherSession(const LauncherOptions& options);
  LauncherSession(const LauncherSession&) = delete;
  LauncherSession& operator=(const LauncherSession&) = delete;
  ~LauncherSession();

  const LauncherOptions& options() const { return options_; }
  const LauncherCall& launcher() const { return launcher_; }
  EventLoop& loop() { return loop_; }
  AttentiveClock::Clock::time_point now() { return clock_.now(); }

  struct Call {
    int processes = 0;
    std::unique_ptr<LauncherRun> run;
  };

  /// Has the launcher start agents. `receiver` gets each once it has shown the secret.
  Call call(const Tasks& tasks, const RankListener::Receiver& receiver);

  /// The launcher ends once its agents have. One that is `stuck` is not waited for.
  void dismiss(Call call, bool stuck);

  /// Until then, agents can call only from this machine.
  void open_to_network();
  bool is_open_to_network() const { return listener_.is_open_to_network(); }

  /// From here on, what launchers print goes to the log in this folder, which is also marked so
  /// that agents can tell whether they share it.
  void use_folder(const std::filesystem::path& folder);
  const std::filesystem::path& folder() const { return folder_; }
  std::string folder_token() const { return "." + listener_.name(); }

 private:
  struct Leaving {
    std::unique_ptr<LauncherRun> run;
    AttentiveClock::Clock::time_point deadline;
  };
  void reap_launchers();

  LauncherOptions options_;
  LauncherCall launcher_;
  std::string program_;
  std::string proof_ = random_word(32);
  ReservedPort port_;
  EventLoop loop_;
  RankListener listener_{loop_};
  AttentiveClock clock_;
  int launches_ = 0;
  std::list<Leaving> leaving_;
  std::filesystem::path folder_;
  std::string unlogged_;
};

}  // namespace muster
