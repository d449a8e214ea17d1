#include <stdexcept>
#include <string>

#include "kernels/blas/blas.hpp"

namespace kernels {
namespace {

void resolve_row_stride(const char* name, std::int64_t& stride, std::int64_t columns) {
  if (stride == 0) stride = columns;
  if (stride >= columns) return;
  throw std::invalid_argument(std::string(name) + " is " + std::to_string(stride) +
                              ", but a row has " + std::to_string(columns) + " elements");
}

void resolve_batch_stride(const char* name, std::int64_t& stride, std::int64_t packed) {
  if (stride < Matmul::shared) throw std::invalid_argument(std::string(name) + " is negative");
  if (stride == 0) stride = packed;
}

}  // namespace

Matmul resolved(Matmul shape) {
  if (shape.m < 0 || shape.n < 0 || shape.k < 1 || shape.batches < 0) {
    throw std::invalid_argument("cannot multiply with m " + std::to_string(shape.m) + ", n " +
                                std::to_string(shape.n) + ", k " + std::to_string(shape.k) +
                                " and " + std::to_string(shape.batches) +
                                " batches: k must be positive, and the others not negative");
  }
  resolve_row_stride("lda", shape.lda, shape.transpose_a ? shape.m : shape.k);
  resolve_row_stride("ldb", shape.ldb, shape.transpose_b ? shape.k : shape.n);
  resolve_row_stride("ldc", shape.ldc, shape.n);
  resolve_batch_stride("stride_a", shape.stride_a,
                       shape.lda * (shape.transpose_a ? shape.k : shape.m));
  resolve_batch_stride("stride_b", shape.stride_b,
                       shape.ldb * (shape.transpose_b ? shape.n : shape.k));
  resolve_batch_stride("stride_c", shape.stride_c, shape.ldc * shape.m);

  // The batches of C follow each other, or lie side by side within its rows.
  const bool in_turn = shape.stride_c >= (shape.m - 1) * shape.ldc + shape.n;
  const bool side_by_side =
      shape.stride_c >= shape.n && (shape.batches - 1) * shape.stride_c + shape.n <= shape.ldc;
  if (shape.batches > 1 && shape.m > 0 && shape.n > 0 && !in_turn && !side_by_side) {
    throw std::invalid_argument("stride_c is " + std::to_string(shape.stride_c) +
                                ", so the batches of C would overlap");
  }
  return shape;
}

}  // namespace kernels
