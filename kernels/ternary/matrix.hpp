#pragma once

// The two forms of a matrix of -1, 0 and +1, and their sizes. Both are views of device memory.

#include <cstddef>
#include <cstdint>

namespace kernels::ternary {

inline constexpr double default_threshold = 0.7;
/// For rows and for columns. It keeps every padded size within an int.
inline constexpr int max_extent = 1 << 28;

/// Column c of a row is bit c % 32 of its word c / 32. Bits past the last column are 0.
struct Planes {
  int rows = 0;
  int columns = 0;
  std::uint32_t* plus = nullptr;   ///< plane_words(rows, columns) words
  std::uint32_t* minus = nullptr;  ///< as many
  float* scales = nullptr;         ///< one a row
};

/// The form that the tensor-core kernels read. packed_layout.hpp describes it.
struct Packed {
  int rows = 0;
  int columns = 0;
  std::uint32_t* words = nullptr;  ///< packed_words(rows, columns) words
  const float* scales = nullptr;
};

/// A plane's rows are padded to a multiple of four words.
int words_per_row(int columns);
std::size_t plane_words(int rows, int columns);
std::size_t packed_words(int rows, int columns);

// Each of these throws std::invalid_argument, and names the argument by `what`.
void check_shape(const char* what, int rows, int columns);
void check_threshold(double threshold);
/// An array must be aligned to 16 bytes, and may be null only if it has no rows.
void check_array(const char* what, const void* data, int rows);
void check(const char* what, const Planes& planes);
void check(const char* what, const Packed& packed);

}  // namespace kernels::ternary
