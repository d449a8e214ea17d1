#pragma once

// y = GELU(norm(x) × w1 + b1) × w2 + b2, with an all-gather before the first GEMM and a
// reduce-scatter after the second. x and y are split by sequence.

#include "kernels/collective_gemm/layers.hpp"
#include "kernels/collective_gemm/mesh_gemm.hpp"

namespace kernels::collective_gemm {

/// The whole problem: x and y are [batch, sequence, hidden].
struct BlockShape {
  std::int64_t batch = 0;
  std::int64_t sequence = 0;
  std::int64_t hidden = 0;
  std::int64_t inner = 0;
  NormKind norm = NormKind::rms;
  float epsilon = 1e-5F;
};

/// A rank's parameters, or their gradients. beta, b1 and b2 may be null, on all ranks alike.
template <class T>
struct BlockArrays {
  T* gamma = nullptr;  ///< [hidden]
  T* beta = nullptr;   ///< [hidden]
  T* w1 = nullptr;     ///< [hidden, inner / tensor]
  T* b1 = nullptr;     ///< [inner / tensor]
  T* w2 = nullptr;     ///< [inner / tensor, hidden]
  T* b2 = nullptr;     ///< [hidden]
};

/// The rules of MeshGemm's calls and of the norm's arrays hold here too.
class MlpBlock {
 public:
  /// For the MeshGemm, which several blocks can share.
  static std::size_t gemm_workspace_bytes(const BlockShape& shape, MeshSize mesh);
  /// For the block itself, which keeps its activations there from `forward` to `backward`.
  static std::size_t workspace_bytes(const BlockShape& shape, MeshSize mesh);

  /// `gemm` must outlive the block.
  MlpBlock(MeshGemm& gemm, const BlockShape& shape, Workspace workspace);

  void forward(const bf16* x, const BlockArrays<const bf16>& parameters, bf16* y,
               cudaStream_t stream);

  /// Takes the x and the parameters of the last `forward`, and throws std::logic_error if there was
  /// none. Each gradient of a parameter is summed over all rows of the mesh.
  void backward(const bf16* x, const BlockArrays<const bf16>& parameters, const bf16* dy, bf16* dx,
                const BlockArrays<float>& gradients, cudaStream_t stream);

 private:
  struct Layout {
    Layout(const BlockShape& shape, MeshSize mesh, std::byte* base);

    Shape first;
    Shape second;
    Norm norm;
    std::int64_t inner_count;  ///< of a rank's elements between the GEMMs
    RowStatistics* statistics;
    bf16* normed;
    bf16* inner;
    bf16* activated;
    bf16* inner_gradient;
    bf16* normed_gradient;
    Workspace norm_workspace;
    std::size_t bytes;
  };

  MeshGemm* gemm_;
  Layout layout_;
  bool has_activations_ = false;
};

}  // namespace kernels::collective_gemm
