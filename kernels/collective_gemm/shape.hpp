#pragma once

// Sizes, and how a mesh divides them. Nothing here needs a GPU.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kernels::collective_gemm {

/// What each of `tensor` ranks holds, of the `batch / data` sequences of its replica:
///
///   mode            x                        w and bias               y
///   all_gather      a part of each sequence  some columns of both     some columns
///   reduce_scatter  some columns             some rows; all the bias  a part of each sequence
///   all_reduce      some columns             some rows; all the bias  all
enum class Mode { all_gather, reduce_scatter, all_reduce };

/// The whole problem: y [batch, sequence, outputs] = x [batch, sequence, inputs] × w + bias.
struct Shape {
  std::int64_t batch = 0;
  std::int64_t sequence = 0;
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
};

struct MeshSize {
  int data = 1;
  int tensor = 1;
};

/// The product that one rank computes: whole sequences, with its share of the weight. Throws
/// std::invalid_argument if a size is out of range, or does not divide as the mode needs.
Shape local_shape(Mode mode, const Shape& whole, MeshSize mesh);

struct Chunk {
  std::int64_t begin;
  std::int64_t rows;
};

/// Divides `rows` as evenly as it can into `chunks` parts, or fewer, so that none is empty.
std::vector<Chunk> chunks_of(std::int64_t rows, int chunks);

}  // namespace kernels::collective_gemm
