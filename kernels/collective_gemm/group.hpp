#pragma once

#include <nccl.h>

#include <cstdint>
#include <initializer_list>

#include "kernels/collective_gemm/arguments.hpp"

namespace kernels::collective_gemm {

/// `count` runs of `elements` each, whose starts are `stride` elements apart in a rank's shard.
/// Gathered, they are packed as [count, rank, elements].
struct Runs {
  std::int64_t count;
  std::int64_t elements;
  std::int64_t stride;
};

/// The ranks along one axis of a mesh. Each call is one NCCL group, and an error from NCCL is
/// thrown as std::runtime_error.
class Group {
 public:
  /// `comm` must be a blocking communicator, or null for a group of one.
  explicit Group(ncclComm_t comm);

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// These three need two or more ranks.
  void all_gather(const bf16* shard, bf16* gathered, Runs runs, cudaStream_t stream) const;
  void reduce_scatter(const bf16* terms, bf16* shard, Runs runs, cudaStream_t stream) const;
  void all_reduce(bf16* values, std::int64_t count, cudaStream_t stream) const;

  struct Floats {
    float* values;  ///< left out if null
    std::int64_t count;
  };
  void all_reduce(std::initializer_list<Floats> arrays, cudaStream_t stream) const;

 private:
  ncclComm_t comm_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace kernels::collective_gemm
