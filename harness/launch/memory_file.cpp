#include "harness/launch/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "core/model/error.hpp"

namespace muster {
namespace {

/// In a PID namespace that shares its parent's /proc, getpid would name another process.
std::string path_of(const Descriptor& file) {
  return std::filesystem::canonical("/proc/self") / "fd" / std::to_string(file.get());
}

}  // namespace

MemoryFile::MemoryFile(std::string_view content) : file_(::memfd_create("muster", MFD_CLOEXEC)) {
  if (!file_ || !write_all(file_.get(), content))
    throw MachineError("cannot make a file in memory: " + last_error());
}

std::string MemoryFile::path() const { return path_of(file_); }

FullPipe::FullPipe(EventLoop& loop) : pipe_(loop, [](std::string_view) {}) {
  pipe_.pause(true);
  ::fcntl(write_end_.get(), F_SETFL, O_NONBLOCK);
  const std::array<char, 1 << 16> filler{};
  while (::write(write_end_.get(), filler.data(), filler.size()) > 0) {
  }
}

std::string FullPipe::path() const { return path_of(write_end_); }

}  // namespace muster
