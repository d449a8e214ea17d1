#pragma once

// y = x × w + bias over a mesh of ranks, in bf16 with f32 accumulation. Arrays are row-major and
// packed, and each rank passes its own shards, as shape.hpp lists them.

#include "kernels/blas/blas.hpp"
#include "kernels/collective_gemm/group.hpp"
#include "kernels/collective_gemm/shape.hpp"
#include "kernels/side_stream.hpp"

namespace kernels::collective_gemm {

/// Blocking communicators, which stay the caller's. Null is a group of one.
struct Mesh {
  ncclComm_t data = nullptr;    ///< the ranks that hold the same weights, and other sequences
  ncclComm_t tensor = nullptr;  ///< the ranks that hold the same sequences, and other weights
};

/// The same on every rank, like the mode and the shape.
struct Schedule {
  bool overlapped = true;
  int chunks = 4;  ///< if overlapped

  /// One collective and one GEMM, in turn on the caller's stream.
  static constexpr Schedule plain() { return {false, 1}; }
};

struct Operands {
  const bf16* x = nullptr;
  const bf16* w = nullptr;
  const bf16* bias = nullptr;  ///< may be null
};

/// Each is sharded like its operand. Those of w and the bias are summed over the replicas.
struct Gradients {
  bf16* x = nullptr;
  float* w = nullptr;
  float* bias = nullptr;  ///< may be null, on all ranks alike
};

/// Enough for `forward` and `backward`. Throws what `local_shape` throws.
std::size_t workspace_bytes(Mode mode, const Shape& shape, MeshSize mesh);

/// Every rank of the mesh makes the same calls. They wait only while NCCL makes a
/// communicator's first connections, and can be captured. They share the workspace, so each must be
/// ordered after the last, as on one stream. Bad arguments are refused with std::invalid_argument
/// before anything is launched.
class MeshGemm {
 public:
  /// Throws std::runtime_error if the current device is older than compute capability 8.0.
  MeshGemm(Mesh mesh, Schedule schedule, Workspace workspace);

  void forward(Mode mode, const Shape& shape, const Operands& in, bf16* y, cudaStream_t stream);

  /// For all_gather and reduce_scatter. `dy` is sharded like y. It needs nothing from `forward`.
  void backward(Mode mode, const Shape& shape, const Operands& in, const bf16* dy,
                const Gradients& out, cudaStream_t stream);

  /// Throws unless the shape suits the mesh and the workspace.
  void require_fit(Mode mode, const Shape& shape) const;

  const Group& data() const { return data_; }
  const Group& tensor() const { return tensor_; }
  MeshSize size() const { return {data_.size(), tensor_.size()}; }

 private:
  struct Product;

  void gather_multiply(const Product& product, bf16* staging, bf16* in_order, cudaStream_t stream);
  void multiply_scatter(const Product& product, bf16* staging, cudaStream_t stream);
  void multiply_reduce(const Product& product, cudaStream_t stream);

  cudaStream_t beside(cudaStream_t stream) const;
  std::vector<Chunk> chunks(std::int64_t rows) const;

  Schedule schedule_;
  Group data_;
  Group tensor_;
  Workspace workspace_;
  Blas blas_;
  SideStream side_;
};

}  // namespace kernels::collective_gemm
