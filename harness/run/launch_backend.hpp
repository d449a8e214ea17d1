#pragma once

// Where ranks run, and who starts them: the runner itself, or a launcher.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/launch/child.hpp"
#include "harness/launch/event_loop.hpp"
#include "harness/launch/output_pipe.hpp"
#include "harness/plan/placement.hpp"
#include "harness/sources/source.hpp"
#include "harness/supervise/observations.hpp"

namespace muster {

/// The processes of one group. Any call may throw MachineError.
class RankProcesses {
 public:
  virtual ~RankProcesses() = default;

  /// Goes as far as it can without waiting. True once the ranks can start, with their GPUs locked.
  virtual bool get_ready() = 0;

  /// Adds what is known only once the ranks have their nodes.
  virtual void complete_world(WorldSetup& /*world*/) const {}

  /// What a rank's variables are added to.
  virtual Environment base_environment() const = 0;

  using Observer = std::function<void(int rank, Observation observation)>;

  /// Returns the source of the ranks' events, which lives as long as this does.
  virtual Source& open_source(const Program& program, Source::Sink sink, Observer observer) = 0;
  /// Without an `output`, the rank gets the terminal.
  virtual void start(int rank, Launch launch, OutputSink output) = 0;

  /// Passes on all that has been printed for this rank up to now.
  virtual void read_output(int rank) = 0;

  /// Called after SIGCHLD.
  virtual void notice_exits() {}

  /// Does not wait.
  virtual void kill() = 0;

  /// Of the rank itself where that is known, on its own node.
  virtual std::optional<int> pid(int rank) const = 0;

  virtual std::optional<LauncherFacts> launcher() const { return std::nullopt; }
};

class LaunchBackend {
 public:
  using Notice = std::function<void(const std::string&)>;

  virtual ~LaunchBackend() = default;

  /// No other runner may use the GPUs in `locks` while the result lives. `notice` tells the user
  /// of a wait or a lost node.
  virtual std::unique_ptr<RankProcesses> reserve(const Placement& placement,
                                                 const std::vector<Gpu>& locks, Notice notice) = 0;

  /// Why nothing can run there any more.
  virtual std::optional<std::string> obstacle(const Placement& /*placement*/) const {
    return std::nullopt;
  }
};

}  // namespace muster
