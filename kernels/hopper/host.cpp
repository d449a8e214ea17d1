#include "kernels/hopper/host.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <stdexcept>
#include <string>

#include "kernels/cuda_check.hpp"

namespace kernels::hopper {
namespace {

using Encode = decltype(&cuTensorMapEncodeTiled);

/// Asks the runtime, so that a program needs no driver to link or to start.
Encode find_encode() {
  const char* const name = "cuTensorMapEncodeTiled";
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  check_cuda(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), name);
#else
  check_cuda(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), name);
#endif
  if (function == nullptr) throw std::runtime_error(std::string("the driver lacks ") + name);
  return reinterpret_cast<Encode>(function);
}

}  // namespace

bool is_current_device() {
  int device = 0;
  int major = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
             "cudaDeviceGetAttribute");
  return major == 9;
}

CUtensorMap tensor_map(const void* data, CUtensorMapDataType type,
                       const std::vector<Dimension>& dimensions, CUtensorMapSwizzle swizzle) {
  static const Encode encode = find_encode();
  constexpr std::size_t most = 5;
  std::array<cuuint64_t, most> sizes{};
  std::array<cuuint64_t, most> strides{};
  std::array<cuuint32_t, most> box{};
  const std::array<cuuint32_t, most> steps{1, 1, 1, 1, 1};
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    sizes.at(i) = dimensions[i].size;
    strides[i] = dimensions[i].stride_bytes;
    box[i] = dimensions[i].box;
  }
  CUtensorMap map{};
  const CUresult status =
      encode(&map, type, dimensions.size(), const_cast<void*>(data), sizes.data(), &strides[1],
             box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw std::runtime_error("cuTensorMapEncodeTiled failed with error " + std::to_string(status));
  }
  return map;
}

}  // namespace kernels::hopper
