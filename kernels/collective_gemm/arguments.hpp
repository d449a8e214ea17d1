#pragma once

// Checks of arguments, which throw std::invalid_argument, and the division of a workspace.

#include <cuda_bf16.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace kernels::collective_gemm {

using bf16 = __nv_bfloat16;

constexpr std::int64_t most_rows = INT32_MAX;

inline void require_size(const char* name, std::int64_t size, std::int64_t most) {
  if (size >= 1 && size <= most) return;
  throw std::invalid_argument(std::string(name) + " is " + std::to_string(size) +
                              ", but must be from 1 to " + std::to_string(most));
}

inline bool is_aligned(const void* pointer, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(pointer) % bytes == 0;
}

template <class T>
void require_array(const char* name, const T* array, std::size_t alignment = alignof(T)) {
  if (array == nullptr) throw std::invalid_argument(std::string(name) + " is null");
  if (is_aligned(array, alignment)) return;
  throw std::invalid_argument(std::string(name) + " must be aligned to " +
                              std::to_string(alignment) + " bytes");
}

/// Device memory of the caller's, aligned to 256 bytes. What it holds at first does not matter.
struct Workspace {
  std::byte* data = nullptr;
  std::size_t bytes = 0;
};

inline void require_workspace(const Workspace& workspace, std::size_t bytes) {
  if (workspace.bytes < bytes) {
    throw std::invalid_argument("the workspace has " + std::to_string(workspace.bytes) +
                                " bytes, but this shape needs " + std::to_string(bytes));
  }
  if (bytes > 0) require_array("the workspace", workspace.data, 256);
}

/// Hands out aligned arrays, one after another. From a null base it only counts the bytes.
class Carver {
 public:
  explicit Carver(std::byte* base) : base_(base) {}

  template <class T>
  T* take(std::size_t count) {
    const std::size_t begin = (used_ + 255) / 256 * 256;
    used_ = begin + count * sizeof(T);
    return base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + begin);
  }

  std::size_t used() const { return used_; }

 private:
  std::byte* base_;
  std::size_t used_ = 0;
};

}  // namespace kernels::collective_gemm
