#pragma once

// The simulated devices behind the stand-in runtime's functions.

#include <cuda.h>
#include <dlfcn.h>

#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "tests/gpu/standin/runtime.hpp"

// NOLINTBEGIN(readability-identifier-naming): CUDA's handles point to these
struct CUgraph_st {
  std::vector<standin::Work> work;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUstream_st {
  int device = 0;
  bool blocking = true;
  std::deque<standin::Work> queue;
  cudaGraph_t capture = nullptr;
};
struct CUevent_st {
  int device = 0;
  double microseconds = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace standin {

inline constexpr std::size_t memory_bytes = std::size_t{1} << 30;

struct Device {
  std::list<CUstream_st> streams;  ///< the first is the default stream; none without a context
  std::map<const std::byte*, std::size_t> memory;
  cudaError_t fault = cudaSuccess;
  double microseconds = 0;
};

template <class Function>
Function* driver(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

inline int count_devices() {
  int count = 0;
  if (auto* const init = driver<decltype(cuInit)>("cuInit"); init && init(0) == CUDA_SUCCESS)
    driver<decltype(cuDeviceGetCount)>("cuDeviceGetCount")(&count);
  return count;
}

struct State {
  std::recursive_mutex mutex;
  std::vector<Device> devices = std::vector<Device>(count_devices());
  std::set<std::pair<int, std::string>> calls;
  int running_on = 0;
  std::atomic<int> graphs = 0;
};

inline State& state() {
  static auto* const all = new State;
  return *all;
}

inline thread_local int current = 0;
inline thread_local cudaError_t last_error = cudaSuccess;

inline cudaError_t noted(cudaError_t status) {
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
  return status;
}

inline Device& open_context(const char* function, int index) {
  state().calls.emplace(index, function);
  Device& device = state().devices.at(index);
  if (device.streams.empty()) device.streams.push_back({index});
  return device;
}

/// A call that needs the context of this thread's device.
template <class Body>
cudaError_t call(const char* function, Body body) {
  const std::lock_guard lock(state().mutex);
  if (state().devices.empty()) return noted(cudaErrorNoDevice);
  Device& device = open_context(function, current);
  if (device.fault != cudaSuccess) return noted(device.fault);
  if constexpr (std::is_void_v<decltype(body(device))>) {
    body(device);
    return cudaSuccess;
  } else {
    return noted(body(device));
  }
}

template <class Body>
cudaError_t call(const char* function, cudaStream_t stream, Body body) {
  return call(function, [&](Device& device) {
    const bool is_default = stream == nullptr || stream == cudaStreamLegacy;
    CUstream_st& target = is_default ? device.streams.front() : *stream;
    open_context(function, target.device);
    return body(target);
  });
}

inline void enqueue(CUstream_st& stream, Work work) {
  if (stream.capture != nullptr) return stream.capture->work.push_back(std::move(work));
  stream.queue.push_back(std::move(work));
}

/// Runs the work of the chosen streams of a device, as far as it can go.
template <class Chosen>
cudaError_t advance(int index, Chosen chosen) {
  Device& device = state().devices[index];
  state().running_on = index;
  bool busy = false;
  for (CUstream_st& stream : device.streams) {
    while (chosen(stream) && !stream.queue.empty() && device.fault == cudaSuccess) {
      const cudaError_t status = stream.queue.front()();
      if (status == cudaErrorNotReady) break;
      device.fault = status;
      stream.queue.pop_front();
    }
    busy = busy || (chosen(stream) && !stream.queue.empty());
  }
  return device.fault == cudaSuccess && busy ? cudaErrorNotReady : device.fault;
}

inline cudaError_t query(const char* function, cudaStream_t handle) {
  return call(function, handle, [](CUstream_st& stream) {
    const bool is_default = &stream == &state().devices[stream.device].streams.front();
    return advance(stream.device, [&](const CUstream_st& other) {
      return &other == &stream || (is_default && other.blocking);
    });
  });
}

template <class Query>
cudaError_t block(Query query) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (const cudaError_t status = query(); status != cudaErrorNotReady) return status;
  }
}

/// -1 for the host's memory.
inline int owner(const void* pointer) {
  const auto* const address = static_cast<const std::byte*>(pointer);
  for (int index = 0; index < std::ssize(state().devices); ++index) {
    for (const auto& [start, bytes] : state().devices[index].memory) {
      if (address >= start && address < start + bytes) return index;
    }
  }
  return -1;
}

template <class Body>
Work always(Body body) {
  return [body] {
    body();
    return cudaSuccess;
  };
}

template <class Graph>
Graph* make_graph(std::vector<Work> work) {
  ++state().graphs;
  auto* const graph = new Graph;
  graph->work = std::move(work);
  return graph;
}

template <class Graph>
cudaError_t destroy_graph(const char* function, Graph* graph) {
  return call(function, [&](Device&) {
    delete graph;
    --state().graphs;
  });
}

inline CUresult context_state(CUdevice device, unsigned* flags, int* active) {
  const std::lock_guard lock(state().mutex);
  *flags = 0;
  *active = state().devices.at(device).streams.empty() ? 0 : 1;
  return CUDA_SUCCESS;
}

}  // namespace standin
