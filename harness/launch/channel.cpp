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

void Channel::send(const SharedFrame& frame) {
  const std::size_t rest = writing_ ? frame->size() : write_some(*frame).size();
  if (rest == 0) return;
  unsent_.push_back(frame);
  backlog_ += rest;
  if (writing_) return;
  sent_ = frame->size() - rest;
  writing_ = loop_.watch(socket_.get(), EventLoop::Ready::to_write, [this] { flush(); });
}

void Channel::flush() {
  for (; !unsent_.empty(); unsent_.pop_front(), sent_ = 0) {
    const std::string_view rest = std::string_view(*unsent_.front()).substr(sent_);
    const std::size_t written = rest.size() - write_some(rest).size();
    sent_ += written;
    backlog_ -= written;
    if (written < rest.size()) return;
  }
  writing_.reset();
}

}  // namespace muster
