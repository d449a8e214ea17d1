#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "harness/launch/channel.hpp"

namespace muster {

/// Takes the ranks' connections, checks their greetings, and hands each to its group. Whoever lacks
/// the run's token is dropped.
class RankListener {
 public:
  using Receiver = std::function<void(const protocol::Greeting&, std::unique_ptr<Channel>)>;

  explicit RankListener(EventLoop& loop);

  /// Returns the value of MUSTER_CONNECT for this group's ranks.
  std::string expect(int group, Receiver receiver);
  void forget(int group) { receivers_.erase(group); }

  /// Also takes connections on this TCP socket, which is bound. Throws MachineError.
  void open_to_network(Descriptor socket);
  bool is_open_to_network() const { return static_cast<bool>(network_); }

  const std::string& name() const { return name_; }
  const std::string& token() const { return token_; }

  /// How many connections from the network may be waiting to greet. The oldest makes way.
  static constexpr std::size_t most_strangers = 256;

 private:
  void accept();
  void accept_from_network();
  void await_greeting(Descriptor socket);
  void drop_oldest_stranger();
  void read_greeting(int fd);

  EventLoop& loop_;
  std::string name_;
  std::string token_;
  Descriptor socket_;
  EventLoop::Watch accepting_;
  Descriptor network_;
  EventLoop::Watch accepting_network_;
  std::map<int, std::unique_ptr<Channel>> strangers_;
  std::deque<int> network_strangers_;  ///< oldest first
  std::map<int, Receiver> receivers_;
};

/// Takes as long wherever they differ.
bool is_same_secret(const std::string& a, const std::string& b);

/// Random hexadecimal digits.
std::string random_word(int length);

}  // namespace muster
