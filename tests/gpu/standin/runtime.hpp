#pragma once

// A stand-in for the CUDA runtime, with the GPUs of the stand-in driver
// (unit/topology/standin.hpp). A program that links it gets it in place of the real one, so a CUDA
// function that it lacks shows as duplicate symbols at the link: add that function to runtime.cpp.
//
// Memory is the host's, but belongs to one device. Queued work runs only when something waits for
// it. As in CUDA, each thread starts on device 0, most calls open a context on the thread's device,
// and a kernel must go to a stream of that device. No device can reach another's memory.

#include <cuda_runtime_api.h>

#include <functional>
#include <string>
#include <vector>

namespace standin {

/// Each function that has reached a device's context in this process, as "cudaMalloc on 3".
std::vector<std::string> calls_outside(const std::vector<int>& devices);

/// Records a call of another stand-in, which reaches this thread's device.
void record(const char* function);

/// Runs again while it gives cudaErrorNotReady. Any other error is a sticky fault of the device.
using Work = std::function<cudaError_t()>;

/// Queues a kernel that takes this long by the device's events.
cudaError_t launch(cudaStream_t handle, const Work& kernel, double microseconds = 0);

/// For a running kernel: whether this is the host's memory or its own device's.
bool is_reachable(const void* pointer);

/// The graphs and executable graphs that have not been destroyed.
int live_graphs();

}  // namespace standin
