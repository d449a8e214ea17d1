#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "core/os/process.hpp"
#include "harness/launch/channel.hpp"
#include "harness/launch/sockets.hpp"

namespace muster {

/// Accepts the ranks' connections, checks their greetings, and hands each to its group. It closes a
/// connection that does not greet with the run's token.
class RankListener {
 public:
  using Receiver = std::function<void(const protocol::Greeting&, std::unique_ptr<Channel>)>;

  explicit RankListener(EventLoop& loop);

  int new_group() { return ++groups_; }
  /// Returns the value of MUSTER_CONNECT for this group's ranks.
  std::string expect(int group, Receiver receiver);
  void forget(int group) { receivers_.erase(group); }

  /// Takes the connections and greetings that wait now, as from a process that has just ended.
  void catch_up();

  /// Also accepts connections on this bound TCP socket. Throws MachineError.
  void open_to_network(Descriptor socket);

  const std::string& name() const { return name_; }
  const std::string& token() const { return token_; }

  /// How many network connections may be open without a greeting. One more closes the oldest.
  static constexpr std::size_t most_strangers = 256;

 private:
  /// Connections that have not greeted yet, oldest first.
  using Strangers = std::list<std::unique_ptr<Channel>>;

  void await_greeting(Strangers& strangers, Descriptor socket);
  void read_greeting(Strangers& strangers, Strangers::iterator stranger);

  EventLoop& loop_;
  std::string name_;
  std::string token_;
  Acceptor local_;
  std::optional<Acceptor> network_;
  Strangers local_strangers_;
  Strangers network_strangers_;
  std::map<int, Receiver> receivers_;
  int groups_ = 0;
};

/// Compares in constant time, so that timing does not reveal the secret.
bool is_same_secret(const std::string& a, const std::string& b);

}  // namespace muster
