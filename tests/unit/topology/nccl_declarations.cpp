// Compiles only if the doctor's declarations agree with the real nccl.h.

#include <nccl.h>

#include "harness/doctor/api.hpp"
#include "tests/unit/topology/same_abi.hpp"

namespace api = muster::nccl_api;

template <>
inline constexpr bool muster::same_abi<api::Opaque, ncclComm> = true;
template <>
inline constexpr bool muster::same_abi<muster::cuda_api::OpaqueStream, CUstream_st> = true;
template <>
inline constexpr bool muster::same_abi<api::UniqueId, ncclUniqueId> = sizeof(api::UniqueId) ==
                                                                          sizeof(ncclUniqueId) &&
                                                                      alignof(api::UniqueId) ==
                                                                          alignof(ncclUniqueId);

static_assert(api::success == ncclSuccess);
static_assert(api::uint32 == ncclUint32);
static_assert(api::sum == ncclSum);

MUSTER_DECLARES(api::version, ncclGetVersion);
MUSTER_DECLARES(api::error_string, ncclGetErrorString);
MUSTER_DECLARES(api::unique_id, ncclGetUniqueId);
MUSTER_DECLARES(api::init_rank, ncclCommInitRank);
MUSTER_DECLARES(api::all_reduce, ncclAllReduce);
MUSTER_DECLARES(api::destroy, ncclCommDestroy);
