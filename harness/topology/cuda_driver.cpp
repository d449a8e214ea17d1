#include "harness/topology/cuda_driver.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace muster {
namespace {

std::string for_device(int ordinal) { return fmt::format(" for CUDA device {}", ordinal); }

}  // namespace

std::string uuid_text(const cuda_api::Uuid& uuid) {
  std::string text;
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", uuid[i]);
  }
  return text;
}

template <typename Function, typename... Args>
void CudaDriver::call(Symbol<Function> symbol, const std::string& subject, Args... args) const {
  const cuda_api::Result result = library_[symbol](args...);
  if (result != cuda_api::success) {
    throw MachineError(fmt::format("{} failed{}: {}", symbol.name, subject, explain(result)));
  }
}

std::optional<CudaDriver> CudaDriver::start() {
  std::optional<SharedLibrary> library = SharedLibrary::open(cuda_api::library);
  if (!library) return std::nullopt;
  CudaDriver driver(std::move(*library));
  const cuda_api::Result result = driver.library_[cuda_api::init](0);
  if (result == cuda_api::stub_library || result == cuda_api::no_device) return std::nullopt;
  if (result == cuda_api::success) return driver;

  std::string message = fmt::format("{} failed: {}", cuda_api::init.name, driver.explain(result));
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (result == cuda_api::invalid_device && visible != nullptr) {
    message += fmt::format("; does CUDA_VISIBLE_DEVICES={} name a GPU twice?", visible);
  }
  throw MachineError(message);
}

int CudaDriver::gpu_count() const {
  int count = 0;
  call(cuda_api::device_count, "", &count);
  return count;
}

Gpu CudaDriver::gpu(int ordinal) const {
  const cuda_api::Device handle = device(ordinal);
  const std::string subject = for_device(ordinal);
  cuda_api::Uuid uuid{};
  std::array<char, 256> name{};
  ComputeCapability compute;
  std::size_t memory = 0;
  call(cuda_api::uuid, subject, &uuid, handle);
  call(cuda_api::name, subject, name.data(), static_cast<int>(name.size() - 1), handle);
  call(cuda_api::attribute, subject, &compute.major, cuda_api::compute_major, handle);
  call(cuda_api::attribute, subject, &compute.minor, cuda_api::compute_minor, handle);
  call(cuda_api::total_memory, subject, &memory, handle);
  return {.uuid = uuid_text(uuid),
          .name = name.data(),
          .compute = compute,
          .memory_bytes = memory,
          .exclusive_process = admits_one_process(handle, subject)};
}

bool CudaDriver::admits_one_process(cuda_api::Device handle, const std::string& subject) const {
  int mode = 0;
  call(cuda_api::attribute, subject, &mode, cuda_api::compute_mode, handle);
  if (mode != cuda_api::exclusive_process) return false;
  // The mode binds the MPS server, not its clients. An older driver lacks this attribute.
  int through_mps = 0;
  library_[cuda_api::attribute](&through_mps, cuda_api::mps_enabled, handle);
  return through_mps == 0;
}

bool CudaDriver::can_access(int from, int to) const {
  int answer = 0;
  call(cuda_api::can_access_peer, fmt::format(" for CUDA devices {} and {}", from, to), &answer,
       device(from), device(to));
  return answer != 0;
}

std::string CudaDriver::explain(cuda_api::Result result) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  library_[cuda_api::error_name](result, &name);
  library_[cuda_api::error_string](result, &meaning);
  if (name == nullptr || meaning == nullptr) return fmt::format("CUDA error {}", result);
  return fmt::format("{} ({}, {})", meaning, name, result);
}

cuda_api::Device CudaDriver::device(int ordinal) const {
  cuda_api::Device handle = 0;
  call(cuda_api::device, for_device(ordinal), &handle, ordinal);
  return handle;
}

}  // namespace muster
