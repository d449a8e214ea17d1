#include "kernels/ternary/matrix.hpp"

#include <stdexcept>
#include <string>

#include "kernels/ternary/packed_layout.hpp"

namespace kernels::ternary {

int words_per_row(int columns) {
  check_shape("a plane", 1, columns);
  return 4 * divide_up(columns, 128);
}

std::size_t plane_words(int rows, int columns) {
  check_shape("a plane", rows, columns);
  return static_cast<std::size_t>(rows) * words_per_row(columns);
}

std::size_t packed_words(int rows, int columns) {
  check_shape("a packed matrix", rows, columns);
  return static_cast<std::size_t>(divide_up(rows, band_rows)) * divide_up(columns, step_columns) *
         block_vectors * vector_rows;
}

void check_shape(const char* what, int rows, int columns) {
  if (rows >= 0 && columns >= 1 && rows <= max_extent && columns <= max_extent) return;
  throw std::invalid_argument(std::string(what) + " cannot be " + std::to_string(rows) + " x " +
                              std::to_string(columns) +
                              ": it takes 0 to 2^28 rows and 1 to 2^28 columns");
}

void check_threshold(double threshold) {
  if (threshold >= 0 && threshold < 1) return;
  throw std::invalid_argument("the threshold must be at least 0 and below 1, not " +
                              std::to_string(threshold));
}

void check_array(const char* what, const void* data, int rows) {
  if (data == nullptr && rows > 0) {
    throw std::invalid_argument(std::string(what) + " has a null pointer");
  }
  if (const auto excess = reinterpret_cast<std::uintptr_t>(data) % 16; excess != 0) {
    throw std::invalid_argument(std::string(what) + " must be aligned to 16 bytes, but is off by " +
                                std::to_string(excess));
  }
}

void check(const char* what, const Planes& planes) {
  check_shape(what, planes.rows, planes.columns);
  check_array(what, planes.plus, planes.rows);
  check_array(what, planes.minus, planes.rows);
  check_array(what, planes.scales, planes.rows);
}

void check(const char* what, const Packed& packed) {
  check_shape(what, packed.rows, packed.columns);
  check_array(what, packed.words, packed.rows);
  check_array(what, packed.scales, packed.rows);
}

}  // namespace kernels::ternary
