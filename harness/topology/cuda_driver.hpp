#pragma once

#include <optional>

#include "core/model/machine.hpp"
#include "harness/topology/shared_library.hpp"

namespace muster {

/// As NVIDIA's tools print one, without a prefix.
std::string uuid_text(const cuda_api::Uuid& uuid);

/// What the CUDA driver knows of the visible GPUs, by CUDA's ordinals. Creates no context.
/// Failures are MachineErrors that name the call.
class CudaDriver {
 public:
  /// Nothing where there is no driver, only the toolkit's stub, or no visible GPU.
  static std::optional<CudaDriver> start();

  int gpu_count() const;

  /// All but the index and the fabric. The UUID lacks its prefix, since the driver cannot tell GPU
  /// from MIG.
  Gpu gpu(int ordinal) const;

  bool can_access(int from, int to) const;

 private:
  explicit CudaDriver(SharedLibrary library) : library_(std::move(library)) {}

  template <typename Function, typename... Args>
  void call(Symbol<Function> symbol, const std::string& subject, Args... args) const;
  bool admits_one_process(cuda_api::Device handle, const std::string& subject) const;
  std::string explain(cuda_api::Result result) const;
  cuda_api::Device device(int ordinal) const;

  SharedLibrary library_;
};

}  // namespace muster
