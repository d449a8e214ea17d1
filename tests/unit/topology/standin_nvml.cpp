// A stand-in for libnvidia-ml.so.1. standin.hpp says how to use it.
// It spells out NVML's numbers, so that a wrong constant in the probe does not agree with itself.

#include <cstdio>

#include "tests/unit/topology/standin.hpp"

namespace {

using standin::fault;

enum Result { success = 0, uninitialized = 1, invalid_argument = 2, not_found = 6 };

struct Device {
  int gpu = 0;
  bool is_mig = false;
};

bool started = false;
std::vector<Device> gpus;
std::vector<Device> instances;

int refuse(const char* function) {
  if (const int code = fault(function)) return code;
  return started ? success : uninitialized;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  if (const int code = fault(__func__)) return code;
  for (int gpu = static_cast<int>(gpus.size()); gpu < standin::gpu_count(); ++gpu) {
    gpus.push_back({gpu, false});
    if (standin::lists("mig", gpu)) instances.push_back({gpu, true});
  }
  started = true;
  return success;
}

int nvmlShutdown() {
  if (const int code = refuse(__func__)) return code;
  started = false;
  return success;
}

const char* nvmlErrorString(int code) {
  switch (code) {
    case not_found:
      return "Not Found";
    case 15:
      return "GPU is lost";
    case 18:
      return "Driver/library version mismatch";
    default:
      return "Unknown Error";
  }
}

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  if (const int code = refuse(__func__)) return code;
  std::snprintf(version, size, "580.0.1");
  return success;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** handle) {
  if (const int code = refuse(__func__)) return code;
  for (std::vector<Device>* devices : {&gpus, &instances}) {
    for (Device& device : *devices) {
      if (standin::uuid_text(device.gpu, device.is_mig) != uuid) continue;
      if (standin::lists("unknown", device.gpu)) return not_found;
      *handle = &device;
      return success;
    }
  }
  return not_found;
}

int nvmlDeviceGetIndex(void* handle, unsigned* index) {
  if (const int code = refuse(__func__)) return code;
  const auto* const device = static_cast<Device*>(handle);
  *index = device->is_mig ? 0 : device->gpu;
  return success;
}

int nvmlDeviceIsMigDeviceHandle(void* handle, unsigned* is_mig) {
  if (const int code = refuse(__func__)) return code;
  *is_mig = static_cast<Device*>(handle)->is_mig ? 1 : 0;
  return success;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void* handle, void** parent) {
  if (const int code = refuse(__func__)) return code;
  const auto* const device = static_cast<Device*>(handle);
  if (!device->is_mig) return invalid_argument;
  *parent = &gpus[device->gpu];
  return success;
}

int nvmlDeviceGetP2PStatus(void* first, void* second, int capability, int* status) {
  constexpr int nvlink = 2;
  constexpr int ok = 0;
  constexpr int not_supported = 5;
  if (const int code = refuse(__func__)) return code;
  const auto* const from = static_cast<Device*>(first);
  const auto* const to = static_cast<Device*>(second);
  if (from->is_mig || to->is_mig || capability != nvlink) return invalid_argument;
  *status = standin::has_nvlink(from->gpu, to->gpu) ? ok : not_supported;
  return success;
}

}  // extern "C"
