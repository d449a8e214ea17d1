#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace muster {

/// Boost.Asio behind an interface that is quick to compile. Everything runs on one thread.
class EventLoop {
 public:
  /// The callback is called for as long as this lives. It may destroy its own watch.
  using Watch = std::shared_ptr<void>;
  enum class Ready { to_read, to_write };

  EventLoop();
  ~EventLoop();

  /// The runner's. Its back ends share it, since one run may use several.
  static EventLoop& of_runner();

  /// Makes the descriptor non-blocking. The caller still owns it, and it must outlive the watch.
  [[nodiscard]] Watch watch(int fd, Ready ready, std::function<void()> callback);

  /// Set it before the first `catch_signal`.
  void on_signal(std::function<void(int)> callback);
  void catch_signal(int signal);
  /// Gives the caught signals their default actions again.
  void release_signals();

  /// Waits until something happens, at most this long, and handles it.
  void run_for(std::chrono::nanoseconds patience);
  /// Handles events until `done` holds. False if the limit passes first. A limit of 0 is none.
  bool run_until(const std::function<bool()>& done, std::chrono::duration<double> limit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// One read of a non-blocking descriptor. Empty if no data is ready; nothing at the stream's end.
std::optional<std::string> read_available(int fd);

}  // namespace muster
