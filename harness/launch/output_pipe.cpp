#include "harness/launch/output_pipe.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "core/model/error.hpp"

namespace muster {

OutputPipe::OutputPipe(EventLoop& loop, OutputSink sink) : loop_(loop), sink_(std::move(sink)) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    throw MachineError("cannot make a pipe: " + last_error());
  read_end_ = Descriptor(ends[0]);
  write_end_ = Descriptor(ends[1]);
  pause(false);
}

bool OutputPipe::read() {
  const auto bytes = is_open() ? read_available(read_end_.get()) : std::nullopt;
  if (!bytes) {
    reading_.reset();
    read_end_ = Descriptor();
  }
  if (!bytes || bytes->empty()) return false;
  sink_(*bytes);
  return true;
}

void OutputPipe::pause(bool paused) {
  if (paused) {
    reading_.reset();
  } else if (is_open() && !reading_) {
    reading_ = loop_.watch(read_end_.get(), EventLoop::Ready::to_read, [this] { read(); });
  }
}

}  // namespace muster
