#pragma once

// Files without a name on disk. The runner holds them open, and its children open them by a path
// under /proc, so they disappear however the runner ends.

#include <string>
#include <string_view>

#include "core/os/descriptor.hpp"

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

}  // namespace muster
