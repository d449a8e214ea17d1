#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/model/machine.hpp"
#include "core/model/needs.hpp"

namespace muster {

/// Where a test runs, or why it cannot.
struct Placement {
  int world_size = 0;
  std::vector<int> gpus;  ///< positions in Machine::gpus; fewer than the ranks if they are shared
  std::optional<std::string> skip;
  std::vector<NodeShare> shares;  ///< empty unless the machine has several nodes
};

inline Placement skipped(int size, std::string reason) { return {size, {}, std::move(reason)}; }

/// Ranks that share a GPU talk over sockets, so NVLink would go untested.
inline bool may_share(const Needs& needs) {
  return !needs.own_gpu && !needs.nvlink && needs.gpus_per_rank == 1;
}

/// Whether the needs rule out two GPUs of one card, on a machine that has such.
bool needs_distinct_cards(const Needs& needs, const Machine& machine);

/// Whether one world may hold the GPUs at these two positions of a single node.
bool go_together(const Needs& needs, const Machine& machine, int a, int b);

/// Fits needs to a machine.
class Placer {
 public:
  /// `ranks` is the default and largest world size.
  Placer(const Machine& machine, int ranks, bool share_gpus);
  Placer(const Placer&) = delete;
  Placer& operator=(const Placer&) = delete;

  /// One placement for each declared size, or else one at the largest size that fits.
  std::vector<Placement> place(const Needs& needs);

  /// The largest subset of `among`, which is sorted, that meets the needs with one rank per GPU.
  std::vector<int> pool(const Needs& needs, const std::vector<int>& among);

 private:
  Placement at_size(const Needs& needs, int size);
  Placement on_gpus(const Needs& needs, int size);
  const Gpu* shared_but_exclusive(const Placement& placement) const;
  std::vector<int> capable(const Needs& needs, int ranks_per_gpu) const;
  const std::vector<int>& connected(const Needs& needs, const std::vector<int>& gpus);
  std::string why_incapable(const Needs& needs, int wanted, int found) const;

  // across_nodes.cpp
  Placement across_nodes(const Needs& needs, int size);
  std::vector<std::vector<int>> largest_fabric(const Needs& needs);
  Placement within_the_fabric(const Needs& needs, int size) const;
  std::vector<std::vector<int>> pools_by_node(const Needs& needs, const std::vector<int>& among);
  Placement within_a_node(const Needs& needs, int size);
  Placement on_nodes(const Needs& needs, int size, const std::vector<int>& ranks_by_node);
  std::string why_too_few(const Needs& needs, int size, const std::vector<int>& room);

  const Machine& machine_;
  int ranks_;
  bool share_gpus_;
  std::map<std::tuple<bool, bool, bool, std::vector<int>>, std::vector<int>> cliques_;
  std::vector<Machine> nodes_;  ///< empty for a single node; else each has a Placer
  std::vector<std::unique_ptr<Placer>> node_placers_;
  /// By node: how many of its GPUs are fit for the needs that are being placed.
  std::vector<int> fit_gpus_;
  /// `largest_fabric` for those needs, if they include NVLink.
  std::vector<std::vector<int>> fabric_;
};

}  // namespace muster
