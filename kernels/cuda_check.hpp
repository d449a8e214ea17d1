#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace kernels {

inline void check_cuda(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(what) + " failed: " + cudaGetErrorString(status));
}

}  // namespace kernels
