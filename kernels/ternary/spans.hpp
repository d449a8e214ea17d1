#pragma once

// The memory that one call uses.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/placement.hpp"
#include "kernels/ternary/matrix.hpp"

namespace kernels::ternary {

enum class Access { read, write };

class Spans {
 public:
  /// An empty array is left out.
  template <class T>
  Spans& add(const char* name, Access access, const T* data, std::size_t count) {
    if (count > 0) spans_.push_back({name, "", access, data, count * sizeof(T)});
    return *this;
  }

  Spans& add(const char* name, Access access, const Planes& planes) {
    const std::size_t bytes = plane_words(planes.rows, planes.columns) * sizeof(std::uint32_t);
    spans_.push_back({name, "'s plus plane", access, planes.plus, bytes});
    spans_.push_back({name, "'s minus plane", access, planes.minus, bytes});
    spans_.push_back({name, "'s scales", access, planes.scales, planes.rows * sizeof(float)});
    return *this;
  }

  /// Throws std::invalid_argument if an array that is written overlaps another, which takes no GPU
  /// to see, or else if one is not on the GPU.
  void check() const {
    for (const Span& written : spans_) {
      if (written.access != Access::write) continue;
      for (const Span& other : spans_) {
        if (&other != &written && written.begin() < other.end() && other.begin() < written.end()) {
          throw std::invalid_argument(written.name() + " must not overlap " + other.name());
        }
      }
    }
    for (const Span& span : spans_) {
      if (!is_on_current_gpu(span.data)) {
        throw std::invalid_argument(span.name() + " must be in the memory of the current GPU");
      }
    }
  }

 private:
  struct Span {
    const char* argument;
    const char* part;
    Access access;
    const void* data;
    std::size_t bytes;

    std::string name() const { return std::string(argument) + part; }
    std::uintptr_t begin() const { return reinterpret_cast<std::uintptr_t>(data); }
    std::uintptr_t end() const { return begin() + bytes; }
  };

  std::vector<Span> spans_;
};

}  // namespace kernels::ternary
