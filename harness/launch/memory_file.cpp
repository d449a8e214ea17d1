#include "harness/launch/memory_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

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

}  // namespace muster
