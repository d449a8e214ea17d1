#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string>

#include "kernels/cuda_check.hpp"

namespace kernels {

struct FreeOnDevice {
  void operator()(void* memory) const { cudaFree(memory); }
};

template <class T>
using DeviceArray = std::unique_ptr<T[], FreeOnDevice>;

/// Not initialised.
template <class T>
DeviceArray<T> device_array(std::size_t count) {
  const std::size_t bytes = count * sizeof(T);
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes),
             ("cudaMalloc of " + std::to_string(bytes) + " bytes").c_str());
  return DeviceArray<T>(static_cast<T*>(memory));
}

}  // namespace kernels
