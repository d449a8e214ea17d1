#include "harness/sources/rank_listener.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "core/model/error.hpp"
#include "core/os/process.hpp"

namespace muster {
namespace {

/// An abstract socket has no file permissions, so this takes their place.
bool is_own_user(int fd) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == ::geteuid() || peer.uid == 0);
}

}  // namespace

std::string random_word(int length) {
  std::random_device random;
  std::string word;
  for (int i = 0; i < length; ++i) word += "0123456789abcdef"[random() % 16];
  return word;
}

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
      socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const AbstractAddress address(name_);
  if (::bind(socket_.get(), address.get(), address.size) != 0 ||
      ::listen(socket_.get(), SOMAXCONN) != 0) {
    throw MachineError("cannot listen for ranks: " + last_error());
  }
  accepting_ = loop_.watch(socket_.get(), EventLoop::Ready::to_read, [this] { accept(); });
}

std::string RankListener::expect(int group, Receiver receiver) {
  receivers_[group] = std::move(receiver);
  return name_ + ":" + token_ + ":" + std::to_string(group);
}

void RankListener::accept() {
  Descriptor socket(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket && (errno == EMFILE || errno == ENFILE))
    throw MachineError("cannot accept a rank: " + last_error());
  if (socket && is_own_user(socket.get())) await_greeting(std::move(socket));
}

void RankListener::open_to_network(Descriptor socket) {
  network_ = std::move(socket);
  if (::listen(network_.get(), SOMAXCONN) != 0)
    throw MachineError("cannot listen for other nodes: " + last_error());
  accepting_network_ =
      loop_.watch(network_.get(), EventLoop::Ready::to_read, [this] { accept_from_network(); });
}

void RankListener::accept_from_network() {
  Descriptor socket(::accept4(network_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  const bool no_room = !socket && (errno == EMFILE || errno == ENFILE);
  if (no_room && network_strangers_.empty())
    throw MachineError("cannot accept a rank: " + last_error());
  if (no_room || network_strangers_.size() >= most_strangers) drop_oldest_stranger();
  if (!socket) return;
  const int fd = socket.get();
  network_strangers_.push_back(fd);
  await_greeting(std::move(socket));
  read_greeting(fd);
}

void RankListener::drop_oldest_stranger() {
  strangers_.erase(network_strangers_.front());
  network_strangers_.pop_front();
}

void RankListener::await_greeting(Descriptor socket) {
  const int fd = socket.get();
  strangers_[fd] = std::make_unique<Channel>(loop_, std::move(socket));
  strangers_[fd]->when_readable([this, fd] { read_greeting(fd); });
}

void RankListener::read_greeting(int fd) {
  constexpr std::size_t largest_greeting = 1024;
  Channel& channel = *strangers_.at(fd);
  std::optional<protocol::Greeting> greeting;
  try {
    const bool open = channel.read() != Channel::Got::end;
    const auto body = channel.next(largest_greeting);
    if (!body && open) return;
    if (body) greeting = protocol::decode_greeting(*body);
  } catch (const protocol::ProtocolError&) {
    greeting.reset();
  }
  auto taken = std::move(strangers_.extract(fd).mapped());
  std::erase(network_strangers_, fd);
  if (!greeting || !is_same_secret(greeting->token, token_)) return;
  if (const auto group = receivers_.find(greeting->group); group != receivers_.end()) {
    group->second(*greeting, std::move(taken));
  }
}

}  // namespace muster
