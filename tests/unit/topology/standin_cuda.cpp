// A stand-in for libcuda.so.1. standin.hpp says how to use it.
// It spells out CUDA's numbers, so that a wrong constant in the probe does not agree with itself.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <optional>

#include "core/text/phrases.hpp"
#include "tests/unit/topology/standin.hpp"

namespace {

using standin::fault;
using standin::Unit;

enum Result {
  success = 0,
  invalid_value = 1,
  not_initialized = 3,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201
};

struct Error {
  int code;
  const char* name;
  const char* meaning;
};

constexpr std::array<Error, 6> errors = {{
    {invalid_value, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {not_initialized, "CUDA_ERROR_NOT_INITIALIZED", "not initialised"},
    {no_device, "CUDA_ERROR_NO_DEVICE", "no device"},
    {invalid_device, "CUDA_ERROR_INVALID_DEVICE", "invalid ordinal"},
    {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "the drivers do not match"},
    {999, "CUDA_ERROR_UNKNOWN", "unknown error"},
}};

// Empty until cuInit succeeds.
std::vector<Unit> visible;
// A context is the address of its GPU in `visible`, and device memory is the host's.
const Unit* current = nullptr;

std::optional<Unit> resolve(const std::string& entry, const std::vector<Unit>& order) {
  if (entry.starts_with("GPU-") || entry.starts_with("MIG-")) {
    std::vector<Unit> matches = order;
    std::erase_if(matches, [&](const Unit& unit) {
      const bool stands_for_card = unit.instance.value_or(0) == 0;
      return !standin::uuid_text(unit).starts_with(entry) &&
             !(stands_for_card && standin::uuid_text({unit.gpu}).starts_with(entry));
    });
    if (matches.size() != 1) return std::nullopt;
    return matches[0];
  }
  char* end = nullptr;
  const unsigned long ordinal = std::strtoul(entry.c_str(), &end, 10);
  if (end == entry.c_str() || ordinal >= order.size()) return std::nullopt;
  return order[ordinal];
}

int refuse(const char* function, int device) {
  if (const int code = fault(function)) return code;
  if (visible.empty()) return not_initialized;
  return device < 0 || device >= static_cast<int>(visible.size()) ? invalid_device : success;
}

int in_context(const char* function) {
  return current == nullptr ? invalid_context : fault(function);
}

int describe(int code, const char* Error::*field, const char** text) {
  const auto* const error =
      std::find_if(errors.begin(), errors.end(), [&](const Error& e) { return e.code == code; });
  *text = error == errors.end() ? nullptr : error->*field;
  return *text == nullptr ? invalid_value : success;
}

}  // namespace

extern "C" {

int cuInit(unsigned flags) {
  if (const int code = fault(__func__)) return code;
  if (flags != 0) return invalid_value;
  std::vector<int> cards = standin::numbers("order");
  if (cards.empty()) {
    cards.resize(standin::gpu_count());
    std::iota(cards.begin(), cards.end(), 0);
  }
  std::vector<Unit> order;
  for (const int card : cards) {
    for (const Unit& unit : standin::units_of(card)) order.push_back(unit);
  }
  const char* const list = std::getenv("CUDA_VISIBLE_DEVICES");
  std::vector<Unit> chosen = list == nullptr ? order : std::vector<Unit>();
  for (const std::string& entry : muster::split(list == nullptr ? "" : list, ',')) {
    const std::optional<Unit> gpu = resolve(entry, order);
    if (!gpu) break;
    if (std::count(chosen.begin(), chosen.end(), *gpu) > 0) return invalid_device;
    chosen.push_back(*gpu);
  }
  visible = chosen;
  return visible.empty() ? no_device : success;
}

int cuDriverGetVersion(int* version) {
  *version = std::stoi(standin::setting("cuda", "13000"));
  return success;
}

int cuGetErrorName(int code, const char** text) { return describe(code, &Error::name, text); }
int cuGetErrorString(int code, const char** text) { return describe(code, &Error::meaning, text); }

int cuDeviceGetCount(int* count) {
  if (const int code = refuse(__func__, 0)) return code;
  *count = static_cast<int>(visible.size());
  return success;
}

int cuDeviceGet(int* device, int ordinal) {
  if (const int code = refuse(__func__, ordinal)) return code;
  *device = ordinal;
  return success;
}

int cuDeviceGetName(char* name, int size, int device) {
  if (const int code = refuse(__func__, device)) return code;
  std::snprintf(name, size, "Stand-in GPU %d", visible[device].gpu);
  return success;
}

int cuDeviceGetUuid_v2(void* uuid, int device) {
  if (const int code = refuse(__func__, device)) return code;
  const auto bytes = standin::uuid_bytes(visible[device]);
  std::memcpy(uuid, bytes.data(), bytes.size());
  return success;
}

int cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  if (const int code = refuse(__func__, device)) return code;
  *bytes = std::stoull(standin::setting("memory_gib", "80")) << 30;
  if (visible[device].instance) *bytes /= 7;
  return success;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  if (const int code = refuse(__func__, device)) return code;
  constexpr int compute_mode = 20;
  constexpr int through_mps = 133;
  if (attribute == compute_mode) {
    *value = standin::lists("exclusive", visible[device].gpu) ? 3 : 0;
  } else if (attribute == through_mps && standin::setting("mps") != "unknown") {
    *value = standin::setting("mps") == "yes" ? 1 : 0;
  } else if (attribute == 75 || attribute == 76) {
    *value = std::stoi(muster::split(standin::setting("compute", "9.0"), '.').at(attribute - 75));
  } else {
    return invalid_value;
  }
  return success;
}

int cuDeviceCanAccessPeer(int* answer, int device, int peer) {
  if (const int code = refuse(__func__, device)) return code;
  if (const int code = refuse(__func__, peer)) return code;
  *answer = device != peer && standin::has_peer_access(visible[device], visible[peer]) ? 1 : 0;
  return success;
}

int cuDevicePrimaryCtxRetain(const Unit** context, int device) {
  if (const int code = refuse(__func__, device)) return code;
  *context = &visible[device];
  return success;
}

int cuCtxSetCurrent(const Unit* context) {
  current = context;
  return success;
}

int cuCtxGetDevice(int* device) {
  if (const int code = in_context(__func__)) return code;
  *device = static_cast<int>(current - visible.data());
  return success;
}

int cuMemAlloc_v2(void** address, std::size_t bytes) {
  static auto* const blocks = new std::vector<std::vector<char>>;
  *address = blocks->emplace_back(bytes).data();
  return in_context(__func__);
}

int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return in_context(__func__);
}

int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return in_context(__func__);
}

int cuStreamSynchronize(void* /*stream*/) { return in_context(__func__); }

}  // extern "C"
