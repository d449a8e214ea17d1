#pragma once

// The few parts of the CUDA driver and of NVML that the probe calls, so that the runner builds
// without their headers. tests/unit/topology checks them against the real cuda.h and nvml.h.

#include <array>
#include <cstddef>

namespace muster {

/// The exported name of a C function, with its type.
template <typename Function>
struct Symbol {
  const char* name;
};

namespace cuda_api {

using Result = int;
using Device = int;
using Attribute = int;
using Uuid = std::array<unsigned char, 16>;

inline constexpr const char* library = "libcuda.so.1";

inline constexpr Result success = 0;
inline constexpr Result stub_library = 34;
inline constexpr Result no_device = 100;
inline constexpr Result invalid_device = 101;
inline constexpr Attribute compute_major = 75;
inline constexpr Attribute compute_minor = 76;
inline constexpr Attribute compute_mode = 20;
inline constexpr Attribute mps_enabled = 133;
inline constexpr int exclusive_process = 3;

inline constexpr Symbol<Result(unsigned)> init{"cuInit"};
inline constexpr Symbol<Result(Result, const char**)> error_name{"cuGetErrorName"};
inline constexpr Symbol<Result(Result, const char**)> error_string{"cuGetErrorString"};
inline constexpr Symbol<Result(int*)> device_count{"cuDeviceGetCount"};
inline constexpr Symbol<Result(Device*, int)> device{"cuDeviceGet"};
inline constexpr Symbol<Result(char*, int, Device)> name{"cuDeviceGetName"};
/// For a MIG instance, the first version gives the UUID of the whole GPU.
inline constexpr Symbol<Result(Uuid*, Device)> uuid{"cuDeviceGetUuid_v2"};
inline constexpr Symbol<Result(std::size_t*, Device)> total_memory{"cuDeviceTotalMem_v2"};
inline constexpr Symbol<Result(int*, Attribute, Device)> attribute{"cuDeviceGetAttribute"};
inline constexpr Symbol<Result(int*, Device, Device)> can_access_peer{"cuDeviceCanAccessPeer"};

}  // namespace cuda_api

namespace nvml_api {

struct Opaque;
using Result = int;
using Device = Opaque*;
using P2pCapability = int;
using P2pStatus = int;

/// Version 2, which NCCL asks for too.
struct FabricInfo {
  unsigned version = sizeof(FabricInfo) | 2U << 24;
  cuda_api::Uuid cluster{};
  Result status = 0;
  unsigned clique = 0;
  unsigned char state = 0;
  unsigned health = 0;
};

inline constexpr const char* library = "libnvidia-ml.so.1";

inline constexpr Result success = 0;
inline constexpr Result invalid_argument = 2;
inline constexpr Result not_supported = 3;
inline constexpr Result not_found = 6;
inline constexpr P2pCapability p2p_nvlink = 2;
inline constexpr P2pStatus p2p_ok = 0;
inline constexpr unsigned char fabric_completed = 3;
inline constexpr unsigned driver_version_size = 80;

inline constexpr Symbol<Result()> init{"nvmlInit_v2"};
inline constexpr Symbol<Result()> shutdown{"nvmlShutdown"};
inline constexpr Symbol<const char*(Result)> error_string{"nvmlErrorString"};
inline constexpr Symbol<Result(char*, unsigned)> driver_version{"nvmlSystemGetDriverVersion"};
inline constexpr Symbol<Result(const char*, Device*)> device_by_uuid{"nvmlDeviceGetHandleByUUID"};
inline constexpr Symbol<Result(Device, unsigned*)> index{"nvmlDeviceGetIndex"};
inline constexpr Symbol<Result(Device, unsigned*)> is_mig{"nvmlDeviceIsMigDeviceHandle"};
inline constexpr Symbol<Result(Device, Device*)> mig_parent{
    "nvmlDeviceGetDeviceHandleFromMigDeviceHandle"};
inline constexpr Symbol<Result(Device, Device, P2pCapability, P2pStatus*)> p2p_status{
    "nvmlDeviceGetP2PStatus"};
inline constexpr Symbol<Result(Device, FabricInfo*)> fabric_info{"nvmlDeviceGetGpuFabricInfoV"};

}  // namespace nvml_api
}  // namespace muster
