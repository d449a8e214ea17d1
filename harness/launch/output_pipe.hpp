#pragma once

#include <functional>
#include <string_view>

#include "core/os/descriptor.hpp"
#include "harness/launch/event_loop.hpp"

namespace muster {

using OutputSink = std::function<void(std::string_view bytes)>;

/// Carries what a child prints. A file would not do: the child empties that by opening /dev/stderr.
class OutputPipe {
 public:
  /// Throws MachineError.
  OutputPipe(EventLoop& loop, OutputSink sink);
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;

  /// For the child. Close it once that has started.
  Descriptor take_write_end() { return std::move(into_); }

  /// Gives the sink what the pipe holds now. Returns whether there was anything.
  bool read();

  /// While it is paused, only `read` takes from the pipe, and the child may have to wait.
  void pause(bool paused);

  bool is_open() const { return static_cast<bool>(from_); }

 private:
  EventLoop& loop_;
  OutputSink sink_;
  Descriptor from_;
  Descriptor into_;
  EventLoop::Watch reading_;
};

}  // namespace muster
