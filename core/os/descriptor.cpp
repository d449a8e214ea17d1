#include "core/os/descriptor.hpp"
#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sys/resource.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace muster {

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{.fd = fd, .events = POLLOUT};
      ::poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void lock_exclusively(int fd) {
  while (::flock(fd, LOCK_EX) != 0 && errno == EINTR) continue;
}

std::uint64_t size_of_file(int fd) {
  struct stat status {};
  return ::fstat(fd, &status) == 0 ? status.st_size : 0;
}

std::string read_at(int fd, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t got =
        ::pread(fd, &bytes[filled], size - filled, static_cast<off_t>(offset + filled));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    filled += got;
  }
  bytes.resize(filled);
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw std::system_error(errno, std::generic_category());
  std::string bytes;
  std::array<char, 1 << 16> block;
  bytes.reserve(std::min<std::uint64_t>(size_of_file(file.get()), limit) + block.size());
  for (ssize_t got = -1; got != 0 && bytes.size() <= limit;) {
    got = ::read(file.get(), block.data(), block.size());
    if (got < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category());
    if (got > 0) bytes.append(block.data(), got);
  }
  return bytes;
}

std::string last_error() { return std::generic_category().message(errno); }

void allow_descriptors_for(int ranks, std::size_t more) {
  const rlim_t wanted = 4 * static_cast<rlim_t>(ranks) + more + 32;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = wanted;
  if (::setrlimit(RLIMIT_NOFILE, &limit) != 0) {
    throw MachineError(counted(ranks, "rank") + " need " + std::to_string(wanted) +
                       " open files, and the limit is " + std::to_string(limit.rlim_max) +
                       ". Raise it with ulimit -Hn");
  }
}

}  // namespace muster
