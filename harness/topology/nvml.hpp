#pragma once

#include <string>

#include "harness/topology/shared_library.hpp"

namespace muster {

/// What only NVML knows: nvidia-smi's numbers, MIG and NVLink. Failures are MachineErrors that name
/// the call.
class Nvml {
 public:
  struct Device {
    nvml_api::Device handle = nullptr;
    int index = 0;  ///< for a MIG instance, that of the GPU which holds it
    bool is_mig = false;
  };

  Nvml();
  ~Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  std::string driver_version() const;

  /// The GPU or MIG instance with this UUID, which is given without its prefix.
  Device find(const std::string& uuid) const;

  /// For whole GPUs only.
  bool has_nvlink(const Device& from, const Device& to) const;

  /// As Gpu::fabric.
  std::string fabric(const Device& device) const;

 private:
  template <typename Function, typename... Args>
  void call(Symbol<Function> symbol, const std::string& subject, Args... args) const;
  template <typename Function, typename... Args>
  bool call_if_supported(Symbol<Function> symbol, const std::string& subject, Args... args) const;
  void check(nvml_api::Result result, const char* function, const std::string& subject) const;

  SharedLibrary library_;
  nvml_api::Result (*shutdown_)();
};

}  // namespace muster
