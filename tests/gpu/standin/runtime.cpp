// The functions of the CUDA runtime.

#include <cstdlib>
#include <cstring>

#include "tests/gpu/standin/devices.hpp"

using namespace standin;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// These open no context.

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorString(cudaError_t /*status*/) { return "from the stand-in"; }

const char* cudaGetErrorName(cudaError_t status) {
  if (status == cudaErrorIllegalAddress) return "cudaErrorIllegalAddress";
  if (status == cudaErrorInvalidResourceHandle) return "cudaErrorInvalidResourceHandle";
  return "another error";
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(state().devices.size());
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {};
  using GetUuid = CUresult(CUuuid*, CUdevice);
  const CUresult result = driver<GetUuid>("cuDeviceGetUuid_v2")(&properties->uuid, device);
  return noted(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  // The devices differ, so that a question to the wrong one gets a wrong answer.
  const std::map<cudaDeviceAttr, int> known = {{cudaDevAttrMemoryClockRate, 1000 * (device + 1)},
                                               {cudaDevAttrGlobalMemoryBusWidth, 4096},
                                               {cudaDevAttrClockRate, 1'000'000},
                                               {cudaDevAttrL2CacheSize, 4096},
                                               {cudaDevAttrMultiProcessorCount, 1},
                                               {cudaDevAttrIntegrated, 0},
                                               {cudaDevAttrComputeCapabilityMajor, 9},
                                               {cudaDevAttrComputeCapabilityMinor, 0}};
  *value = known.at(which);
  return cudaSuccess;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*result*/) {
#endif
  *function = std::strcmp(name, "cuDevicePrimaryCtxGetState") == 0
                  ? reinterpret_cast<void*>(context_state)
                  : driver<void>(name);
  return cudaSuccess;
}

// The rest do.

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= std::ssize(state().devices)) return noted(cudaErrorInvalidDevice);
  const std::lock_guard lock(state().mutex);
  open_context(__func__, current = device);
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* /*mode*/) {
  return call(__func__, [](Device&) {});
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  return call(__func__, [&](Device&) { *attributes = {}; });
}

cudaError_t cudaDeviceSynchronize() {
  return block([] {
    return call("cudaDeviceSynchronize",
                [](Device&) { return advance(current, [](const CUstream_st&) { return true; }); });
  });
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return call(__func__, [&](Device& device) {
    constexpr std::size_t alignment = 256;
    if (bytes > memory_bytes) return cudaErrorMemoryAllocation;
    *pointer = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
    device.memory[static_cast<std::byte*>(*pointer)] = bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaFree(void* pointer) {
  if (const cudaError_t status = cudaDeviceSynchronize(); status != cudaSuccess) return status;
  return call(__func__, [&](Device&) {
    open_context("cudaFree", owner(pointer)).memory.erase(static_cast<std::byte*>(pointer));
    std::free(pointer);
  });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return call(__func__, [&](Device&) { *pointer = std::malloc(bytes); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return call(__func__, [&](Device&) { std::free(pointer); });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call(__func__, [&](Device& device) {
    *free = *total = memory_bytes;
    for (const auto& [start, bytes] : device.memory) *free -= bytes;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call(__func__, [&](Device&) {
    *attributes = {};
    attributes->device = owner(pointer);
    attributes->type = attributes->device < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t handle) {
  return call(__func__, handle, [&](CUstream_st& stream) {
    enqueue(stream, always([=] { std::memcpy(to, from, bytes); }));
  });
}

cudaError_t cudaMemsetAsync(void* pointer, int value, std::size_t bytes, cudaStream_t handle) {
  return call(__func__, handle, [&](CUstream_st& stream) {
    if (owner(pointer) != stream.device) return cudaErrorInvalidValue;
    enqueue(stream, always([=] { std::memset(pointer, value, bytes); }));
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* argument) {
  return call(__func__, handle,
              [&](CUstream_st& stream) { enqueue(stream, always([=] { function(argument); })); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call(__func__, [&](Device& device) {
    *stream = &device.streams.emplace_back(CUstream_st{current, flags != cudaStreamNonBlocking});
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamQuery(cudaStream_t stream) { return query(__func__, stream); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return block([&] { return query("cudaStreamSynchronize", stream); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return call(__func__, [&](Device&) { *event = new CUevent_st{current}; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(__func__, [&](Device&) { delete event; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return call(__func__, handle, [&](CUstream_st& stream) {
    if (event->device != stream.device) return cudaErrorInvalidResourceHandle;
    event->microseconds = -1;
    enqueue(stream,
            always([=] { event->microseconds = state().devices[event->device].microseconds; }));
    return cudaSuccess;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call(__func__, [&](Device&) {
    *milliseconds = static_cast<float>((end->microseconds - start->microseconds) / 1000);
    return start->microseconds < 0 || end->microseconds < 0 ? cudaErrorNotReady : cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode /*mode*/) {
  return call(__func__, handle,
              [](CUstream_st& stream) { stream.capture = make_graph<CUgraph_st>({}); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return call(__func__, handle, [&](CUstream_st& stream) {
    *status =
        stream.capture == nullptr ? cudaStreamCaptureStatusNone : cudaStreamCaptureStatusActive;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return call(__func__, handle,
              [&](CUstream_st& stream) { *graph = std::exchange(stream.capture, nullptr); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* replay, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return call(__func__, [&](Device&) { *replay = make_graph<CUgraphExec_st>(graph->work); });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t /*replay*/, cudaStream_t handle) {
  return call(__func__, handle, [](CUstream_st&) {});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t replay, cudaStream_t handle) {
  return call(__func__, handle, [&](CUstream_st& stream) {
    for (const Work& work : replay->work) enqueue(stream, work);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy_graph(__func__, graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t replay) { return destroy_graph(__func__, replay); }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
