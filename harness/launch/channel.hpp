#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/os/descriptor.hpp"
#include "core/protocol/wire.hpp"
#include "harness/launch/event_loop.hpp"

namespace muster {

/// A socket that carries frames. Sending never blocks, since a stopped peer reads nothing.
class Channel {
 public:
  Channel(EventLoop& loop, Descriptor socket) : loop_(loop), socket_(std::move(socket)) {}

  /// Sets or replaces the callback that should call `read`. Call it before the first `read`.
  void when_readable(std::function<void()> callback);

  enum class Got { bytes, nothing, end };
  Got read();

  /// As FrameReader::next.
  std::optional<std::string_view> next(std::size_t limit = protocol::largest_frame) {
    return frames_.next(limit);
  }

  /// A frame for many channels is held once, however slowly their peers read.
  using SharedFrame = std::shared_ptr<const std::string>;
  void send(const SharedFrame& frame);
  void send(std::string frame) { send(std::make_shared<const std::string>(std::move(frame))); }

  /// How many bytes are yet to be sent.
  std::size_t backlog() const { return backlog_; }
  int fd() const { return socket_.get(); }

 private:
  /// Returns the part that did not fit into the socket.
  std::string_view write_some(std::string_view bytes);
  void flush();

  EventLoop& loop_;
  Descriptor socket_;
  protocol::FrameReader frames_;
  std::deque<SharedFrame> unsent_;
  std::size_t sent_ = 0;  ///< of the first of them
  std::size_t backlog_ = 0;
  EventLoop::Watch reading_;
  EventLoop::Watch writing_;
};

}  // namespace muster
