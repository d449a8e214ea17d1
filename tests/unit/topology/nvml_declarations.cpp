// Compiles only if the probe's declarations agree with the real nvml.h.

#include <nvml.h>

#include "tests/unit/topology/same_abi.hpp"

namespace api = muster::nvml_api;

template <>
inline constexpr bool muster::same_abi<api::Device, nvmlDevice_t> = std::is_pointer_v<nvmlDevice_t>;

template <>
inline constexpr bool muster::same_abi<api::FabricInfo, nvmlGpuFabricInfoV_t> = true;  // by version

// The version holds the size.
static_assert(api::FabricInfo().version == nvmlGpuFabricInfo_v2);
static_assert(sizeof(api::FabricInfo) == sizeof(nvmlGpuFabricInfo_v2_t));
static_assert(offsetof(api::FabricInfo, cluster) == offsetof(nvmlGpuFabricInfo_v2_t, clusterUuid));
static_assert(offsetof(api::FabricInfo, status) == offsetof(nvmlGpuFabricInfo_v2_t, status));
static_assert(offsetof(api::FabricInfo, clique) == offsetof(nvmlGpuFabricInfo_v2_t, cliqueId));
static_assert(offsetof(api::FabricInfo, state) == offsetof(nvmlGpuFabricInfo_v2_t, state));
static_assert(api::fabric_completed == NVML_GPU_FABRIC_STATE_COMPLETED);

static_assert(api::success == NVML_SUCCESS);
static_assert(api::invalid_argument == NVML_ERROR_INVALID_ARGUMENT);
static_assert(api::not_supported == NVML_ERROR_NOT_SUPPORTED);
static_assert(api::not_found == NVML_ERROR_NOT_FOUND);
static_assert(api::p2p_nvlink == NVML_P2P_CAPS_INDEX_NVLINK);
static_assert(api::p2p_ok == NVML_P2P_STATUS_OK);
static_assert(api::driver_version_size == NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE);

MUSTER_DECLARES(api::init, nvmlInit);
MUSTER_DECLARES(api::shutdown, nvmlShutdown);
MUSTER_DECLARES(api::error_string, nvmlErrorString);
MUSTER_DECLARES(api::driver_version, nvmlSystemGetDriverVersion);
MUSTER_DECLARES(api::device_by_uuid, nvmlDeviceGetHandleByUUID);
MUSTER_DECLARES(api::index, nvmlDeviceGetIndex);
MUSTER_DECLARES(api::is_mig, nvmlDeviceIsMigDeviceHandle);
MUSTER_DECLARES(api::mig_parent, nvmlDeviceGetDeviceHandleFromMigDeviceHandle);
MUSTER_DECLARES(api::p2p_status, nvmlDeviceGetP2PStatus);
MUSTER_DECLARES(api::fabric_info, nvmlDeviceGetGpuFabricInfoV);
