#pragma once

// All-reduce on NCCL, for std::int64_t, float and __nv_bfloat16. `output` may be `input`. The
// communicator must be a blocking one. An error from NCCL is thrown as std::runtime_error.

#include <cuda_bf16.h>
#include <nccl.h>

#include <cstddef>
#include <cstdint>

namespace kernels {

inline ncclDataType_t nccl_type(const std::int64_t*) { return ncclInt64; }
inline ncclDataType_t nccl_type(const float*) { return ncclFloat32; }
inline ncclDataType_t nccl_type(const __nv_bfloat16*) { return ncclBfloat16; }

template <class T>
void nccl_all_reduce(const T* input, T* output, std::size_t count, ncclComm_t comm,
                     cudaStream_t stream, ncclRedOp_t operation = ncclSum);

/// The same sum as a reduce-scatter and then an all-gather, with no memory beside `output`.
/// Throws std::invalid_argument, before any launch, unless `count` is a multiple of the world size.
template <class T>
void nccl_scatter_gather(const T* input, T* output, std::size_t count, ncclComm_t comm,
                         cudaStream_t stream);

}  // namespace kernels
