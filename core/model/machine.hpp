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
  std::string text() const { return std::to_string(major) + "." + std::to_string(minor); }
};

/// A saved topology gives only the index.
struct Gpu {
  int index = 0;     ///< as nvidia-smi numbers it
  std::string uuid;  ///< as CUDA_VISIBLE_DEVICES takes it: "GPU-..." or "MIG-..."
  std::string name;
  std::optional<ComputeCapability> compute;
  std::optional<std::uint64_t> memory_bytes;
  int node = 0;  ///< its position in Machine::nodes
};

/// What joins two GPUs. Each field holds only if it holds in both directions.
struct Link {
  bool nvlink = false;
  bool peer_access = false;
};

/// By the GPUs' positions; symmetric, false on the diagonal.
using Links = std::vector<std::vector<Link>>;

/// A machine that a launcher starts ranks on.
struct Node {
  std::string name;
  Links links;  ///< among its own GPUs
  std::string driver_version;
  std::string processor;
};

struct Machine {
  std::vector<Gpu> gpus;       ///< the visible ones, node by node and in CUDA's order
  Links links;                 ///< empty where there are several nodes, which have their own
  std::string driver_version;  ///< empty where unknown
  std::string topology_file;   ///< empty where the machine was probed
  std::vector<Node> nodes;     ///< empty without a launcher
  std::string processor;       ///< the model; under a launcher, each node has its own
};

/// The ranks that a node runs of one world.
struct NodeShare {
  int node = 0;
  int ranks = 0;
  auto operator<=>(const NodeShare&) const = default;
};

/// One machine of these nodes. There is a name for each.
Machine cluster_of(const std::vector<std::string>& names, const std::vector<Machine>& nodes);

/// The reverse: each node as a machine by itself.
std::vector<Machine> nodes_of(const Machine& cluster);

}  // namespace muster
