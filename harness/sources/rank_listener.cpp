#include "harness/sources/rank_listener.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "core/model/error.hpp"
#include "core/os/process.hpp"

namespace muster {
namespace {

Descriptor bind_abstract(const std::string& name) {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const AbstractAddress address(name);
  if (::bind(socket.get(), address.get(), address.size) != 0)
    throw MachineError("cannot listen for ranks: " + last_error());
  return socket;
}

/// An abstract socket has no file permissions, so the peer's user is checked instead.
bool is_own_user(int fd) {
  const std::optional<ucred> peer = peer_of(fd);
  return peer && (peer->uid == ::geteuid() || peer->uid == 0);
}

}  // namespace

bool is_same_secret(const std::string& a, const std::string& b) {
  if (a.size() != b.size()) return false;
  unsigned difference = 0;
  for (std::size_t at = 0; at < a.size(); ++at)
    difference |= static_cast<unsigned char>(a[at] ^ b[at]);
  return difference == 0;
}

RankListener::RankListener(EventLoop& loop)
    : loop_(loop),
      name_("muster-" + random_word(16)),
      token_(random_word(32)),
      local_(loop, bind_abstract(name_), "ranks", [this](Descriptor socket) {
        if (is_own_user(socket.get())) await_greeting(local_strangers_, std::move(socket));
      }) {}

std::string RankListener::expect(int group, Receiver receiver) {
  receivers_[group] = std::move(receiver);
  return name_ + ":" + token_ + ":" + std::to_string(group);
}

void RankListener::catch_up() {
  while (local_.accept()) {
  }
  for (auto next = local_strangers_.begin(); next != local_strangers_.end();)
    read_greeting(local_strangers_, next++);
}

void RankListener::open_to_network(Descriptor socket) {
  const auto drop_oldest = [this] {
    if (network_strangers_.empty()) return false;
    network_strangers_.pop_front();
    return true;
  };
  const auto admit = [this, drop_oldest](Descriptor peer) {
    if (network_strangers_.size() >= most_strangers) drop_oldest();
    await_greeting(network_strangers_, std::move(peer));
  };
  network_.emplace(loop_, std::move(socket), "other nodes", admit, drop_oldest);
}

void RankListener::await_greeting(Strangers& strangers, Descriptor socket) {
  strangers.push_back(std::make_unique<Channel>(loop_, std::move(socket)));
  const auto newest = std::prev(strangers.end());
  (*newest)->when_readable([this, &strangers, newest] { read_greeting(strangers, newest); });
  read_greeting(strangers, newest);  // before a flood of later connections can push it out
}

void RankListener::read_greeting(Strangers& strangers, Strangers::iterator stranger) {
  constexpr std::size_t largest_greeting = 1024;
  Channel& channel = **stranger;
  std::optional<protocol::Greeting> greeting;
  try {
    const bool open = channel.read() != Channel::Got::end;
    const auto body = channel.next(largest_greeting);
    if (!body && open) return;
    if (body) greeting = protocol::decode_greeting(*body);
  } catch (const protocol::ProtocolError&) {
    greeting.reset();
  }
  auto taken = std::move(*stranger);
  strangers.erase(stranger);
  if (!greeting || !is_same_secret(greeting->token, token_)) return;
  if (const auto group = receivers_.find(greeting->group); group != receivers_.end()) {
    group->second(*greeting, std::move(taken));
  }
}

}  // namespace muster
