#pragma once

// Files without a name on disk. The runner holds them open, and its children open them by a path
// under /proc, so they disappear however the runner ends.

#include <string>
#include <string_view>

#include "harness/launch/output_pipe.hpp"

namespace muster {

class MemoryFile {
 public:
  /// Throws MachineError.
  explicit MemoryFile(std::string_view content = {});

  std::string path() const;
  int fd() const { return file_.get(); }
  std::string content() const { return read_at(file_.get(), 0, size_of_file(file_.get())); }

 private:
  Descriptor file_;
};

/// A pipe that starts full, so that whoever writes to it waits until it is drained.
class FullPipe {
 public:
  /// Throws MachineError.
  explicit FullPipe(EventLoop& loop);

  std::string path() const;
  /// From now on, the loop discards all that is in the pipe.
  void drain() { pipe_.pause(false); }

 private:
  OutputPipe pipe_;
  Descriptor write_end_ = pipe_.take_write_end();
};

}  // namespace muster
