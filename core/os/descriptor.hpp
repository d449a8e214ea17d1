#pragma once

#include <cstddef>
#include <cstdint>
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

/// Goes on through signals, and on a descriptor that does not block. If false, errno says why.
bool write_all(int fd, std::string_view bytes);

std::uint64_t size_of_file(int fd);

/// Up to `size` bytes from `offset` on.
std::string read_at(int fd, std::uint64_t offset, std::size_t size);

/// The text for errno.
std::string last_error();

}  // namespace muster
