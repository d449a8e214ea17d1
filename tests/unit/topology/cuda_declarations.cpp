// Compiles only if the declarations of the probe and the doctor agree with the real cuda.h.

#include <cuda.h>

#include "harness/doctor/api.hpp"
#include "tests/unit/topology/same_abi.hpp"

namespace api = muster::cuda_api;

template <>
inline constexpr bool muster::same_abi<api::Uuid, CUuuid> = sizeof(api::Uuid) == sizeof(CUuuid) &&
                                                            alignof(api::Uuid) == alignof(CUuuid) &&
                                                            sizeof(CUuuid::bytes) == sizeof(CUuuid);

template <>
inline constexpr bool muster::same_abi<api::OpaqueContext, CUctx_st> = true;
template <>
inline constexpr bool muster::same_abi<api::OpaqueStream, CUstream_st> = true;

static_assert(api::success == CUDA_SUCCESS);
static_assert(api::stub_library == CUDA_ERROR_STUB_LIBRARY);
static_assert(api::no_device == CUDA_ERROR_NO_DEVICE);
static_assert(api::invalid_device == CUDA_ERROR_INVALID_DEVICE);
static_assert(api::compute_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(api::compute_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(api::compute_mode == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
static_assert(api::exclusive_process == CU_COMPUTEMODE_EXCLUSIVE_PROCESS);
#if CUDA_VERSION >= 12040
static_assert(api::mps_enabled == CU_DEVICE_ATTRIBUTE_MPS_ENABLED);
#endif

MUSTER_DECLARES(api::init, cuInit);
MUSTER_DECLARES(api::error_name, cuGetErrorName);
MUSTER_DECLARES(api::error_string, cuGetErrorString);
MUSTER_DECLARES(api::device_count, cuDeviceGetCount);
MUSTER_DECLARES(api::device, cuDeviceGet);
MUSTER_DECLARES(api::name, cuDeviceGetName);
MUSTER_DECLARES(api::uuid, cuDeviceGetUuid_v2);  // CUDA 12 has no macro for it
MUSTER_DECLARES(api::total_memory, cuDeviceTotalMem);
MUSTER_DECLARES(api::attribute, cuDeviceGetAttribute);
MUSTER_DECLARES(api::can_access_peer, cuDeviceCanAccessPeer);
MUSTER_DECLARES(api::driver_version, cuDriverGetVersion);
MUSTER_DECLARES(api::retain_context, cuDevicePrimaryCtxRetain);
MUSTER_DECLARES(api::set_context, cuCtxSetCurrent);
MUSTER_DECLARES(api::allocate, cuMemAlloc);
MUSTER_DECLARES(api::to_device, cuMemcpyHtoD);
MUSTER_DECLARES(api::to_host, cuMemcpyDtoH);
MUSTER_DECLARES(api::synchronize, cuStreamSynchronize);
