#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace muster {

struct ComputeCapability {
  int major = 0;
  int minor = 0;
  auto operator<=>(const ComputeCapability&) const = default;
};

/// A saved topology gives only the index.
struct Gpu {
  int index = 0;     ///< as nvidia-smi numbers it
  std::string uuid;  ///< as CUDA_VISIBLE_DEVICES takes it: "GPU-..." or "MIG-..."
  std::string name;
  std::optional<ComputeCapability> compute;
  std::optional<std::uint64_t> memory_bytes;
};

/// What joins two GPUs. Each field holds only if it holds in both directions.
struct Link {
  bool nvlink = false;
  bool peer_access = false;
};

struct Machine {
  std::vector<Gpu> gpus;  ///< the visible ones, in CUDA's order
  std::vector<std::vector<Link>>
      links;                   ///< by position in `gpus`; symmetric, false on the diagonal
  std::string driver_version;  ///< empty where unknown
  std::string topology_file;   ///< empty where the machine was probed
};

}  // namespace muster
