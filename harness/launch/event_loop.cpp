#include "harness/launch/event_loop.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <utility>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "harness/launch/timeout_clock.hpp"

namespace muster {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Stream = asio::posix::basic_stream_descriptor<asio::io_context::executor_type>;

struct Watcher {
  Watcher(asio::io_context& context, int fd, bool writes, std::function<void()> call)
      : stream(context),
        wait(writes ? Stream::wait_write : Stream::wait_read),
        callback(std::move(call)) {
    // Asio registers a descriptor only once, and this one is already watched for reading.
    if (writes) copy = Descriptor(::fcntl(fd, F_DUPFD_CLOEXEC, 0));
    try {
      stream.assign(writes ? copy.get() : fd);
      stream.native_non_blocking(true);
    } catch (const boost::system::system_error& error) {
      stream.release();
      throw MachineError("cannot watch a connection: " + error.code().message());
    }
  }

  /// A pending wait keeps the watcher alive, but its descriptor may be closed from now on.
  void end() {
    stream.release();
    copy = Descriptor();
  }

  Descriptor copy;
  Stream stream;
  Stream::wait_type wait;
  std::function<void()> callback;
};

void arm(std::shared_ptr<Watcher> owned) {
  Watcher& watcher = *owned;
  watcher.stream.async_wait(watcher.wait, [owned = std::move(owned)](error_code error) mutable {
    if (!error && owned->stream.is_open()) owned->callback();
    if (!error && owned->stream.is_open()) arm(std::move(owned));
  });
}

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::basic_signal_set<asio::io_context::executor_type> signals{context};
  std::function<void(int)> on_signal;

  void await_signal() {
    signals.async_wait([this](const error_code& error, int signal) {
      if (error) return;
      await_signal();
      on_signal(signal);
    });
  }
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) { state_->await_signal(); }

EventLoop::~EventLoop() = default;

EventLoop& EventLoop::of_runner() {
  static EventLoop loop;
  return loop;
}

EventLoop::Watch EventLoop::watch(int fd, Ready ready, std::function<void()> callback) {
  auto watcher =
      std::make_shared<Watcher>(state_->context, fd, ready == Ready::to_write, std::move(callback));
  arm(watcher);
  return {watcher.get(), [watcher](Watcher* ended) { ended->end(); }};
}

void EventLoop::on_signal(std::function<void(int)> callback) {
  state_->on_signal = std::move(callback);
}

void EventLoop::catch_signal(int signal) { state_->signals.add(signal); }

void EventLoop::release_signals() {
  state_->signals.clear();
  state_->on_signal = [](int) {};
}

void EventLoop::run_for(std::chrono::nanoseconds patience) {
  if (patience > patience.zero()) {
    state_->context.run_one_for(patience);
  } else {
    state_->context.poll_one();
  }
}

bool EventLoop::run_until(const std::function<bool()>& done, std::chrono::duration<double> limit) {
  for (const auto began = std::chrono::steady_clock::now(); !done(); run_for(tick)) {
    if (limit > limit.zero() && std::chrono::steady_clock::now() - began > limit) return false;
  }
  return true;
}

std::optional<std::string> read_available(int fd) {
  std::array<char, 1 << 16> chunk;
  const ssize_t got = ::read(fd, chunk.data(), chunk.size());
  if (got > 0) return std::string(chunk.data(), got);
  return got < 0 && errno == EAGAIN ? std::optional<std::string>("") : std::nullopt;
}

}  // namespace muster
