#include "harness/launch/lent_file.hpp"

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

LentFile::LentFile(std::string_view content) : file_(::memfd_create("muster", MFD_CLOEXEC)) {
  if (!file_ || !write_all(file_.get(), content))
    throw MachineError("cannot make a file in memory: " + last_error());
}

std::string LentFile::path() const { return path_of(file_); }

LentPipe::LentPipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    throw MachineError("cannot make a pipe: " + last_error());
  from_ = Descriptor(ends[0]);
  into_ = Descriptor(ends[1]);
  const std::array<char, 1 << 16> filler{};
  while (::write(into_.get(), filler.data(), filler.size()) > 0) {
  }
}

std::string LentPipe::path() const { return path_of(into_); }

void LentPipe::drain() const {
  std::array<char, 1 << 16> chunk;
  while (::read(from_.get(), chunk.data(), chunk.size()) > 0) {
  }
}

}  // namespace muster
