#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace muster {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// Retries after a signal, and waits if `fd` is non-blocking. If false, errno says why.
bool write_all(int fd, std::string_view bytes);

/// Waits for flock's lock. On a file system without locks it returns at once.
void lock_exclusively(int fd);

std::uint64_t size_of_file(int fd);

/// Up to `size` bytes from `offset` on.
std::string read_at(int fd, std::uint64_t offset, std::size_t size);

/// Reads a file or pipe to its end, or until it has more than `limit` bytes, which tells the caller
/// that it is too large. Throws std::system_error.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// The text for errno.
std::string last_error();

/// Raises the limit on open files to fit the ranks and `more` others. Throws MachineError.
void allow_descriptors_for(int ranks, std::size_t more);

}  // namespace muster
