#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>
#include <nccl.h>

#include <cstdint>
#include <vector>

#include "kernels/blas/blas.hpp"
#include "kernels/device_array.hpp"
#include "kernels/moe/moe.hpp"
#include "kernels/side_stream.hpp"

namespace kernels::moe {

/// A copy of one rank's weights in bf16, which holds them exactly.
class Bf16Experts {
 public:
  Bf16Experts(const Shape& shape, int world_size, const Weights& weights, cudaStream_t stream);

 private:
  friend class UnfusedLayer;
  Shape shape_;
  int count_;
  DeviceArray<__nv_bfloat16> w1_;
  DeviceArray<__nv_bfloat16> w2_;
};

/// The layer as it is usually put together: NCCL moves the tokens, and cuBLASLt multiplies, one
/// expert at a time on each of four streams. One rank alone makes no NCCL call.
class UnfusedLayer {
 public:
  using Experts = Bf16Experts;

  /// Collective. `comm` must be a blocking communicator.
  UnfusedLayer(ncclComm_t comm, const Shape& shape);

  /// As FusedLayer::forward, but it waits for the stream once, since NCCL and cuBLASLt take their
  /// sizes from the host. If a token chose an expert that does not exist, every rank throws
  /// std::invalid_argument.
  void forward(const Bf16Experts& experts, const Tokens& tokens, __nv_bfloat16* output,
               std::int32_t* expert_counts, cudaStream_t stream);

 private:
  /// The rows that go from one rank to one expert, which are adjacent at both ends.
  struct Run {
    int peer;
    std::size_t first_row;
    std::size_t rows;
  };

  struct Traffic {
    std::vector<Run> from_tokens;
    std::vector<Run> to_experts;
    std::vector<std::int32_t> expert_counts;
    int rows = 0;
  };

  struct Lane {
    SideStream stream;
    Blas blas;
  };

  Traffic plan_traffic(cudaStream_t stream);
  void exchange(const void* source, const std::vector<Run>& sends, void* target,
                const std::vector<Run>& receives, std::size_t row_bytes, cudaStream_t stream);
  template <class Output>
  void multiply(const Traffic& traffic, const __nv_bfloat16* rows, const __nv_bfloat16* weights,
                Output* output, int outputs, int inputs, cudaStream_t stream);

  ncclComm_t comm_;
  int rank_ = 0;
  int world_size_ = 0;
  Shape shape_;
  std::vector<Lane> lanes_;
  DeviceArray<std::int32_t> tallies_;  ///< [rank, experts + 1]: see `tally_routes`
  DeviceArray<std::int32_t> places_;
  DeviceArray<std::byte> sent_;
  DeviceArray<std::byte> received_;
  DeviceArray<__nv_bfloat16> x_;  ///< then the experts' results
  DeviceArray<float> gate_and_up_;
  DeviceArray<__nv_bfloat16> h_;
  DeviceArray<__nv_bfloat16> parts_;
};

}  // namespace kernels::moe
