#pragma once

#include <filesystem>
#include <system_error>

#include "core/model/error.hpp"
#include "core/os/process.hpp"

namespace muster {

/// A new folder, which is removed with all that is in it.
class ScratchFolder {
 public:
  /// Throws MachineError.
  explicit ScratchFolder(const std::filesystem::path& parent)
      : path_(parent / ("muster-scratch-" + random_word(12))) {
    std::error_code error;
    if (!std::filesystem::create_directory(path_, error))
      throw MachineError("cannot make " + path_.string() + ": " + error.message());
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace muster
