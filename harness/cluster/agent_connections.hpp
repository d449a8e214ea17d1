#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "harness/cluster/launcher_session.hpp"
#include "harness/cluster/relay.hpp"

namespace muster {

/// The agents of one launch, numbered as the launcher numbers its tasks. Waits for all of them to
/// connect, carries their messages, and detects those that disconnect or fall silent.
class AgentConnections {
 public:
  struct Listener {
    /// May throw ProtocolError, which closes the agent's connection.
    std::function<void(int task, relay::ToRunner message)> heard;
    /// `why` is a phrase such as "hung up". `silent`: all agents on that node are silent.
    std::function<void(int task, bool silent, const std::string& why)> lost;
  };

  /// Throws MachineError.
  AgentConnections(LauncherSession& session, const Tasks& tasks, Listener listener);
  AgentConnections(const AgentConnections&) = delete;
  AgentConnections& operator=(const AgentConnections&) = delete;
  ~AgentConnections();

  /// Whether all have answered. Throws MachineError if they no longer can.
  bool is_complete();

  /// Call it ten times a second.
  void check_for_silence();

  int size() const { return static_cast<int>(agents_.size()); }
  const relay::Hello& hello(int task) const { return *agents_[task].hello; }
  /// Both are empty for an agent on the runner's machine.
  const std::string& address(int task) const { return agents_[task].address; }
  const std::string& runners_address(int task) const { return agents_[task].runners_address; }

  void send(int task, std::string frame) {
    send(task, std::make_shared<const std::string>(std::move(frame)));
  }
  void send(int task, const Channel::SharedFrame& frame) {
    if (agents_[task].channel) agents_[task].channel->send(frame);
  }
  /// Lets the agent exit.
  void hang_up(int task) { agents_[task].channel.reset(); }

  LauncherRun& launcher() const { return *launch_.run; }

 private:
  using Time = TimeoutClock::Clock::time_point;
  struct Agent {
    std::unique_ptr<Channel> channel;
    std::optional<relay::Hello> hello;
    std::string address;
    std::string runners_address;
    Time heard;
  };

  void attach(int task, std::unique_ptr<Channel> channel);
  void receive(int task);
  void take_hello(int task, relay::Hello hello);
  void lose(int task, bool silent, const std::string& why);
  [[noreturn]] void fail(const std::string& what);

  LauncherSession& session_;
  Listener listener_;
  std::deque<Agent> agents_;
  int expected_ = 0;  ///< if the launcher chooses the count, 0 until the first Hello
  int answered_ = 0;
  std::optional<std::string> broken_;  ///< why not all agents can connect
  bool stuck_ = true;                  ///< the launcher will not end by itself
  Time began_ = session_.now();
  Time checked_ = began_;
  LauncherSession::AgentLaunch launch_;
};

}  // namespace muster
