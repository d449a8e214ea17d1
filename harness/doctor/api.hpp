#pragma once

// What the doctor calls beyond the probe. tests/unit/topology checks it against cuda.h and nccl.h.

#include <array>
#include <cstddef>

#include "harness/topology/nvidia_api.hpp"

namespace muster {
namespace cuda_api {

struct OpaqueContext;
struct OpaqueStream;
using Context = OpaqueContext*;
using Stream = OpaqueStream*;
using Address = unsigned long long;

inline constexpr Symbol<Result(int*)> driver_version{"cuDriverGetVersion"};
inline constexpr Symbol<Result(Context*, Device)> retain_context{"cuDevicePrimaryCtxRetain"};
inline constexpr Symbol<Result(Context)> set_context{"cuCtxSetCurrent"};
inline constexpr Symbol<Result(Address*, std::size_t)> allocate{"cuMemAlloc_v2"};
inline constexpr Symbol<Result(Address, const void*, std::size_t)> to_device{"cuMemcpyHtoD_v2"};
inline constexpr Symbol<Result(void*, Address, std::size_t)> to_host{"cuMemcpyDtoH_v2"};
inline constexpr Symbol<Result(Stream)> synchronize{"cuStreamSynchronize"};

}  // namespace cuda_api

namespace nccl_api {

struct Opaque;
using Result = int;
using Comm = Opaque*;
using DataType = int;
using Reduction = int;
struct UniqueId {
  std::array<char, 128> bytes;
};

inline constexpr const char* library = "libnccl.so.2";

inline constexpr Result success = 0;
inline constexpr DataType uint32 = 3;
inline constexpr Reduction sum = 0;

inline constexpr Symbol<Result(int*)> version{"ncclGetVersion"};
inline constexpr Symbol<const char*(Result)> error_string{"ncclGetErrorString"};
inline constexpr Symbol<Result(UniqueId*)> unique_id{"ncclGetUniqueId"};
inline constexpr Symbol<Result(Comm*, int, UniqueId, int)> init_rank{"ncclCommInitRank"};
inline constexpr Symbol<Result(const void*, void*, std::size_t, DataType, Reduction, Comm,
                               cuda_api::Stream)>
    all_reduce{"ncclAllReduce"};
inline constexpr Symbol<Result(Comm)> destroy{"ncclCommDestroy"};

}  // namespace nccl_api
}  // namespace muster
