#include "harness/topology/nvml.hpp"

#include <fmt/format.h>

#include "harness/topology/cuda_driver.hpp"

namespace muster {
namespace {

SharedLibrary open_nvml() {
  std::optional<SharedLibrary> library = SharedLibrary::open(nvml_api::library);
  if (library) return std::move(*library);
  throw MachineError(
      fmt::format("the driver has GPUs, but {} is not installed; in a container, add \"utility\" "
                  "to NVIDIA_DRIVER_CAPABILITIES",
                  nvml_api::library));
}

}  // namespace

template <typename Function, typename... Args>
void Nvml::call(Symbol<Function> symbol, const std::string& subject, Args... args) const {
  check(library_[symbol](args...), symbol.name, subject);
}

template <typename Function, typename... Args>
bool Nvml::call_if_supported(Symbol<Function> symbol, const std::string& subject,
                             Args... args) const {
  const nvml_api::Result result = library_[symbol](args...);
  if (result == nvml_api::not_supported) return false;
  check(result, symbol.name, subject);
  return true;
}

Nvml::Nvml() : library_(open_nvml()), shutdown_(library_[nvml_api::shutdown]) {
  call(nvml_api::init, "");
}

Nvml::~Nvml() { shutdown_(); }

std::string Nvml::driver_version() const {
  std::array<char, nvml_api::driver_version_size + 1> version{};
  call(nvml_api::driver_version, "", version.data(), nvml_api::driver_version_size);
  return version.data();
}

Nvml::Device Nvml::find(const std::string& uuid) const {
  const std::string subject = " for the GPU with UUID " + uuid;
  Device device;
  if (const nvml_api::Result result =
          library_[nvml_api::device_by_uuid](("GPU-" + uuid).c_str(), &device.handle);
      result == nvml_api::not_found || result == nvml_api::invalid_argument) {
    call(nvml_api::device_by_uuid, subject, ("MIG-" + uuid).c_str(), &device.handle);
  } else {
    check(result, nvml_api::device_by_uuid.name, subject);
  }

  unsigned is_mig = 0;
  device.is_mig = call_if_supported(nvml_api::is_mig, subject, device.handle, &is_mig) && is_mig;
  // A MIG instance's own index counts the instances within its GPU.
  nvml_api::Device whole = device.handle;
  if (device.is_mig) call(nvml_api::mig_parent, subject, device.handle, &whole);
  unsigned index = 0;
  call(nvml_api::index, subject, whole, &index);
  device.index = static_cast<int>(index);
  return device;
}

bool Nvml::has_nvlink(const Device& from, const Device& to) const {
  nvml_api::P2pStatus status = -1;
  return call_if_supported(nvml_api::p2p_status,
                           fmt::format(" for GPUs {} and {}", from.index, to.index), from.handle,
                           to.handle, nvml_api::p2p_nvlink, &status) &&
         status == nvml_api::p2p_ok;
}

std::string Nvml::fabric(const Device& device) const {
  if (device.is_mig || !library_.has(nvml_api::fabric_info)) return {};
  nvml_api::FabricInfo info;
  const bool joined =
      call_if_supported(nvml_api::fabric_info, fmt::format(" for GPU {}", device.index),
                        device.handle, &info) &&
      info.state == nvml_api::fabric_completed && info.status == nvml_api::success;
  // Every NVSwitch board that stands alone has a UUID of zeros.
  if (!joined || info.cluster == cuda_api::Uuid{}) return {};
  return fmt::format("{}.{}", uuid_text(info.cluster), info.clique);
}

void Nvml::check(nvml_api::Result result, const char* function, const std::string& subject) const {
  if (result == nvml_api::success) return;
  throw MachineError(fmt::format("{} failed{}: {} (NVML error {})", function, subject,
                                 library_[nvml_api::error_string](result), result));
}

}  // namespace muster
