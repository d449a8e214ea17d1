#pragma once

// What the host does for a Hopper kernel.

#include <cuda.h>

#include <cstdint>
#include <vector>

namespace kernels::hopper {

/// Whether the current device has compute capability 9.0, the only one that runs wgmma.
bool is_current_device();

/// One dimension of an array that the copy engine reads or writes in boxes.
struct Dimension {
  std::uint64_t size;
  std::uint64_t stride_bytes;  ///< a multiple of 16; not used for the first dimension
  std::uint32_t box;           ///< at most 256
};

/// The innermost dimension comes first. Reads outside the array give zeros, and writes there are
/// dropped. Throws std::runtime_error if the driver refuses the layout. The thread must have a
/// context, which a call such as cudaFuncSetAttribute binds.
CUtensorMap tensor_map(const void* data, CUtensorMapDataType type,
                       const std::vector<Dimension>& dimensions,
                       CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_128B);

}  // namespace kernels::hopper
