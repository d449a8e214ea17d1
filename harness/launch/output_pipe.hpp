#pragma once

#include <functional>
#include <string_view>

#include "core/os/descriptor.hpp"
#include "harness/launch/event_loop.hpp"

namespace muster {

using OutputSink = std::function<void(std::string_view bytes)>;

/// Passes a child's output to a sink. A child that reopens /dev/stderr would truncate a file.
class OutputPipe {
 public:
  /// Throws MachineError.
  OutputPipe(EventLoop& loop, OutputSink sink);
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;

  /// For the child to write to. Close it once the child has started.
  Descriptor take_write_end() { return std::move(write_end_); }

  /// Gives the sink what the pipe holds now. Returns whether there was anything.
  bool read();

  /// While paused, the loop does not read the pipe, so the child blocks once it is full.
  void pause(bool paused);

  bool is_open() const { return static_cast<bool>(read_end_); }

 private:
  EventLoop& loop_;
  OutputSink sink_;
  Descriptor read_end_;
  Descriptor write_end_;
  EventLoop::Watch reading_;
};

}  // namespace muster
