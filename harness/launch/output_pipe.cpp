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
  from_ = Descriptor(ends[0]);
  into_ = Descriptor(ends[1]);
  ::fcntl(from_.get(), F_SETFL, O_NONBLOCK);
  pause(false);
}

bool OutputPipe::read() {
  std::array<char, 1 << 16> chunk;
  const ssize_t got = from_ ? ::read(from_.get(), chunk.data(), chunk.size()) : -1;
  if (got > 0) sink_({chunk.data(), static_cast<std::size_t>(got)});
  if (got == 0) {
    reading_.reset();
    from_ = Descriptor();
  }
  return got > 0;
}

void OutputPipe::pause(bool paused) {
  if (paused) {
    reading_.reset();
  } else if (from_ && !reading_) {
    reading_ = loop_.watch(from_.get(), EventLoop::Ready::to_read, [this] { read(); });
  }
}

}  // namespace muster
