#include "harness/launch/channel.hpp"

#include <sys/socket.h>

#include <cerrno>

namespace muster {

void Channel::when_readable(std::function<void()> callback) {
  reading_.reset();
  reading_ = loop_.watch(socket_.get(), EventLoop::Ready::to_read, std::move(callback));
}

Channel::Got Channel::read() {
  const auto bytes = read_available(socket_.get());
  if (!bytes) return Got::end;
  frames_.feed(*bytes);
  return bytes->empty() ? Got::nothing : Got::bytes;
}

std::string_view Channel::write_some(std::string_view bytes) {
  const ssize_t sent =
      ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent >= 0) return bytes.substr(sent);
  return errno == EAGAIN ? bytes : std::string_view();  // the next read reports a closed peer
}

void Channel::send(std::string_view frame) {
  unsent_ += writing_ ? frame : write_some(frame);
  if (!unsent_.empty() && !writing_) {
    writing_ = loop_.watch(socket_.get(), EventLoop::Ready::to_write, [this] { flush(); });
  }
}

void Channel::flush() {
  sent_ = unsent_.size() - write_some(std::string_view(unsent_).substr(sent_)).size();
  if (sent_ < unsent_.size()) return;
  std::string().swap(unsent_);
  sent_ = 0;
  writing_.reset();
}

}  // namespace muster
