#pragma once

#include <nccl.h>

#include <stdexcept>
#include <string>

namespace kernels {

inline void check_nccl(ncclResult_t status, const char* call) {
  if (status == ncclSuccess) return;
  throw std::runtime_error(std::string(call) + " failed: " + ncclGetErrorString(status));
}

}  // namespace kernels
