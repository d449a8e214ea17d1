#pragma once

// Where a caller's arrays lie.

#include <cuda_runtime_api.h>

#include "kernels/cuda_check.hpp"

namespace kernels {

/// Whether `pointer` leads to managed memory, or to the memory of the current GPU. A graph capture
/// may be under way.
inline bool is_on_current_gpu(const void* pointer) {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "finding a GPU");
  cudaPointerAttributes where{};
  check_cuda(cudaPointerGetAttributes(&where, pointer), "cudaPointerGetAttributes");
  return where.type == cudaMemoryTypeManaged ||
         (where.type == cudaMemoryTypeDevice && where.device == device);
}

}  // namespace kernels
