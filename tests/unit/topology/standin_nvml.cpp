// A stand-in for libnvidia-ml.so.1. standin.hpp says how to use it.
// It spells out NVML's numbers, so that a wrong constant in the probe does not agree with itself.

#include <algorithm>
#include <cstdio>

#include "core/text/phrases.hpp"
#include "tests/unit/topology/standin.hpp"

namespace {

using standin::fault;

enum Result { success = 0, uninitialized = 1, invalid_argument = 2, not_found = 6 };

using Device = standin::Unit;

struct FabricInfo {
  unsigned version;
  std::array<unsigned char, 16> cluster;
  int status;
  unsigned clique;
  unsigned char state;
  unsigned health;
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
    gpus.push_back({gpu});
    for (const Device& unit : standin::units_of(gpu)) {
      if (unit.instance) instances.push_back(unit);
    }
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
      if (standin::uuid_text(device) != uuid) continue;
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
  *index = device->instance.value_or(device->gpu);
  return success;
}

int nvmlDeviceIsMigDeviceHandle(void* handle, unsigned* is_mig) {
  if (const int code = refuse(__func__)) return code;
  *is_mig = static_cast<Device*>(handle)->instance ? 1 : 0;
  return success;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void* handle, void** parent) {
  if (const int code = refuse(__func__)) return code;
  const auto* const device = static_cast<Device*>(handle);
  if (!device->instance) return invalid_argument;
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
  if (from->instance || to->instance || capability != nvlink) return invalid_argument;
  *status = standin::has_nvlink(from->gpu, to->gpu) ? ok : not_supported;
  return success;
}

#ifndef BEFORE_DRIVER_550
int nvmlDeviceGetGpuFabricInfoV(void* handle, void* answer) {
  constexpr int not_supported = 3;
  constexpr int version_mismatch = 25;
  if (const int code = refuse(__func__)) return code;
  const auto* const device = static_cast<Device*>(handle);
  auto* const info = static_cast<FabricInfo*>(answer);
  if (info->version != 0x02000024) return version_mismatch;
  if (device->instance) return invalid_argument;
  if (standin::setting("fabric").empty()) return not_supported;
  const auto all = muster::split(standin::setting("fabric"), ',');
  const auto own = muster::split(all[std::min<std::size_t>(device->gpu, all.size() - 1)], '.');
  const auto state = muster::split(standin::setting("fabric_state", "3.0"), '.');
  info->cluster = {};
  info->cluster.back() = std::stoi(own.at(0));
  info->clique = std::stoi(own.at(1));
  info->state = std::stoi(state.at(0));
  info->status = std::stoi(state.at(1));
  return success;
}
#endif

}  // extern "C"
