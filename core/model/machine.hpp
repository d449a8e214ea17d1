#pragma once

#include <compare>
#include <cstdint>
#include <map>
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
  int index = 0;     ///< as nvidia-smi numbers it; the MIG instances of a card share it
  std::string uuid;  ///< as CUDA_VISIBLE_DEVICES takes it: "GPU-..." or "MIG-..."
  std::string name;
  std::optional<ComputeCapability> compute;
  std::optional<std::uint64_t> memory_bytes;
  int node = 0;  ///< its position in Machine::nodes
  /// "CLUSTER-UUID.CLIQUE", or empty. NVLink joins GPUs of different nodes that have the same.
  std::string fabric;
  bool exclusive_process = false;  ///< its compute mode admits one process at a time

  bool is_mig() const { return uuid.starts_with("MIG-"); }
};

/// Whether these are two MIG instances of one card.
inline bool on_one_card(const Gpu& a, const Gpu& b) {
  return a.is_mig() && a.uuid != b.uuid && a.node == b.node && a.index == b.index;
}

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

/// The fabrics that span several nodes, each with the positions of its GPUs.
std::map<std::string, std::vector<int>> nvlink_domains(const Machine& cluster);

}  // namespace muster
