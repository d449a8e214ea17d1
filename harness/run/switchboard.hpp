#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "harness/run/channel.hpp"

namespace muster {

/// Takes the ranks' connections, checks their greetings, and hands each to its group. Whoever lacks
/// the run's token is dropped.
class Switchboard {
 public:
  using Receiver = std::function<void(const protocol::Greeting&, std::unique_ptr<Channel>)>;

  explicit Switchboard(EventLoop& loop);

  /// Returns the value of MUSTER_CONNECT for this group's ranks.
  std::string expect(int group, Receiver receiver);
  void forget(int group) { receivers_.erase(group); }

 private:
  void accept();
  void read_greeting(int fd);

  EventLoop& loop_;
  std::string name_;
  std::string token_;
  Descriptor socket_;
  EventLoop::Watch accepting_;
  std::map<int, std::unique_ptr<Channel>> strangers_;
  std::map<int, Receiver> receivers_;
};

/// Random hexadecimal digits.
std::string random_word(int length);

}  // namespace muster
