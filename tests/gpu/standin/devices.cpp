#include "tests/gpu/standin/devices.hpp"

#include <algorithm>

namespace standin {

std::vector<std::string> calls_outside(const std::vector<int>& devices) {
  const std::lock_guard lock(state().mutex);
  std::vector<std::string> found;
  for (const auto& [device, function] : state().calls) {
    if (std::count(devices.begin(), devices.end(), device) == 0)
      found.push_back(function + " on " + std::to_string(device));
  }
  return found;
}

void record(const char* function) {
  call(function, [](Device&) {});
}

cudaError_t launch(cudaStream_t handle, const Work& kernel, double microseconds) {
  return call("a launch", handle, [&](CUstream_st& stream) {
    if (stream.device != current) return cudaErrorInvalidResourceHandle;
    enqueue(stream, kernel);
    enqueue(stream,
            always([=] { state().devices[state().running_on].microseconds += microseconds; }));
    return cudaSuccess;
  });
}

bool is_reachable(const void* pointer) {
  return owner(pointer) == -1 || owner(pointer) == state().running_on;
}

int live_graphs() { return state().graphs; }

}  // namespace standin
