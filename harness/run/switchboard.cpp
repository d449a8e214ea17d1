#include "harness/run/switchboard.hpp"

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

Switchboard::Switchboard(EventLoop& loop)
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

std::string Switchboard::expect(int group, Receiver receiver) {
  receivers_[group] = std::move(receiver);
  return name_ + ":" + token_ + ":" + std::to_string(group);
}

void Switchboard::accept() {
  Descriptor socket(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket && (errno == EMFILE || errno == ENFILE))
    throw MachineError("cannot accept a rank: " + last_error());
  const int fd = socket.get();
  if (!socket || !is_own_user(fd)) return;
  strangers_[fd] = std::make_unique<Channel>(loop_, std::move(socket));
  strangers_[fd]->when_readable([this, fd] { read_greeting(fd); });
}

void Switchboard::read_greeting(int fd) {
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
  if (!greeting || greeting->token != token_) return;
  if (const auto group = receivers_.find(greeting->group); group != receivers_.end()) {
    group->second(*greeting, std::move(taken));
  }
}

}  // namespace muster
