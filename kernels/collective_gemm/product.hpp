#pragma once

#include "kernels/collective_gemm/mesh_gemm.hpp"

namespace kernels::collective_gemm {

/// The GEMM of one rank: out = in × w + bias, or with wᵀ for a gradient.
struct MeshGemm::Product {
  Shape shape;
  const bf16* in;
  const bf16* w;
  const bf16* bias;
  bf16* out;
  bool transpose_w = false;

  std::int64_t rows() const { return shape.batch * shape.sequence; }

  Matmul of_rows(std::int64_t count) const {
    return {.m = count, .n = shape.outputs, .k = shape.inputs, .transpose_b = transpose_w};
  }

  /// The same chunk of every rank's part of every sequence. These lie at equal distances, so they
  /// are the batches of one GEMM, and no rows need moving.
  Matmul of_chunk(Chunk chunk, int ranks) const {
    if (chunk.rows * ranks == shape.sequence) return of_rows(rows());
    Matmul matmul = of_rows(chunk.rows);
    matmul.batches = static_cast<int>(shape.batch * ranks);
    matmul.stride_b = Matmul::shared;
    return matmul;
  }
};

}  // namespace kernels::collective_gemm
