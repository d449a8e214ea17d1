#pragma once

// Files that the runner holds open and its children reach by a path under /proc. Nothing is left
// of them, however the runner ends.

#include <string>
#include <string_view>

#include "core/os/descriptor.hpp"

namespace muster {

class LentFile {
 public:
  /// Throws MachineError.
  explicit LentFile(std::string_view content = {});

  std::string path() const;
  int fd() const { return file_.get(); }
  std::string content() const { return read_at(file_.get(), 0, size_of_file(file_.get())); }

 private:
  Descriptor file_;
};

/// A pipe that starts full, so that whoever writes to it waits until it is drained.
class LentPipe {
 public:
  /// Throws MachineError.
  LentPipe();

  std::string path() const;
  int fd() const { return from_.get(); }
  void drain() const;

 private:
  Descriptor from_;
  Descriptor into_;
};

}  // namespace muster
