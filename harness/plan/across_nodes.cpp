// Decides how many ranks each node gets. Each node's own Placer then chooses their GPUs.

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "core/text/phrases.hpp"
#include "harness/plan/placement.hpp"

namespace muster {
namespace {

using Counts = std::vector<int>;  ///< by node

int total(const Counts& counts) { return std::accumulate(counts.begin(), counts.end(), 0); }

int in_use(const Counts& counts) {
  return static_cast<int>(counts.size()) - std::count(counts.begin(), counts.end(), 0);
}

/// Gives one rank to each node in turn while it has room, and starts over once all are full.
Counts round_robin(int ranks, const Counts& room) {
  const int rounds = ranks / total(room);
  Counts counts;
  for (const int each : room) counts.push_back(rounds * each);
  for (int level = 0, left = ranks % total(room); left > 0; ++level) {
    for (std::size_t node = 0; node < room.size() && left > 0; ++node) {
      if (room[node] <= level) continue;
      ++counts[node];
      --left;
    }
  }
  return counts;
}

/// The nodes, by descending count.
std::vector<int> by_size(const Counts& counts) {
  std::vector<int> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return counts[a] > counts[b]; });
  return order;
}

/// A link is tested only where a node has two GPUs in the world.
int least_ranks_on_a_node(const Needs& needs) {
  return (needs.nvlink || needs.peer_access) && needs.gpus_per_rank == 1 ? 2 : 1;
}

int room_for_ranks(const Needs& needs, int gpus, int least) {
  return gpus / needs.gpus_per_rank >= least ? gpus / needs.gpus_per_rank : 0;
}

/// A fabric's links are tested between its nodes too, but peer access is not.
int least_ranks_in_fabric(const Needs& needs) {
  return needs.peer_access ? least_ranks_on_a_node(needs) : 1;
}

Counts room_in_fabric(const Needs& needs, const std::vector<std::vector<int>>& pools) {
  Counts room;
  for (const std::vector<int>& pool : pools)
    room.push_back(
        room_for_ranks(needs, static_cast<int>(pool.size()), least_ranks_in_fabric(needs)));
  return room;
}

}  // namespace

Placement Placer::across_nodes(const Needs& needs, int size) {
  if (!needs.gpu && in_use(fit_gpus_) < needs.min_nodes) {
    Placement on_hosts{size};
    const Counts counts = round_robin(size, Counts(nodes_.size(), 1));
    for (int node = 0; node < std::min<int>(size, std::ssize(counts)); ++node)
      on_hosts.shares.push_back({node, counts[node]});
    return on_hosts;
  }
  if (machine_.gpus.empty()) return on_gpus(needs, size);
  if ((needs.nvlink || needs.peer_access) && needs.min_nodes == 1) {
    Placement on_one = within_a_node(needs, size);
    // CUDA IPC does not cross nodes, even where NVLink does.
    if (!on_one.skip || needs.peer_access || fabric_.empty()) return on_one;
  }
  if (!fabric_.empty()) return within_the_fabric(needs, size);

  const int least = least_ranks_on_a_node(needs);
  Counts room;
  for (const int gpus : fit_gpus_) room.push_back(room_for_ranks(needs, gpus, least));
  if (least > 1) {
    const std::vector<int> order = by_size(room);
    for (std::size_t at = size / least; at < order.size(); ++at) room[order[at]] = 0;
  }
  // Above --ranks it assumes --share-gpus, as on one node.
  const bool sharing = may_share(needs) && (share_gpus_ || size > ranks_);
  if (in_use(room) < needs.min_nodes || (total(room) < size && !sharing))
    return skipped(size, why_too_few(needs, size, room));
  return on_nodes(needs, size, round_robin(size, room));
}

/// By node, the fitting GPUs of the fabric that has room for the most ranks. Empty if no fabric has
/// any on enough nodes.
std::vector<std::vector<int>> Placer::largest_fabric(const Needs& needs) {
  std::vector<std::vector<int>> largest;
  for (const auto& [fabric, members] : nvlink_domains(machine_)) {
    std::vector<std::vector<int>> pools = pools_by_node(needs, members);
    const Counts room = room_in_fabric(needs, pools);
    if (in_use(room) >= std::max(2, needs.min_nodes) &&
        total(room) > total(room_in_fabric(needs, largest)))
      largest = std::move(pools);
  }
  return largest;
}

/// On as few nodes as will do.
Placement Placer::within_the_fabric(const Needs& needs, int size) const {
  const int least = least_ranks_in_fabric(needs);
  const Counts room = room_in_fabric(needs, fabric_);
  if (total(room) < size) {
    return skipped(size, fmt::format("needs {} GPUs with NVLink between every pair; the largest "
                                     "fabric has enough for {} ranks",
                                     1LL * size * needs.gpus_per_rank, total(room)));
  }
  Counts taken(room.size());
  for (const int node : by_size(room)) {
    if (total(taken) < size || in_use(taken) < needs.min_nodes) taken[node] = room[node];
  }
  if (size < least * in_use(taken)) {
    return skipped(size,
                   fmt::format("needs {} ranks, for two GPUs with peer access on each of {} nodes",
                               least * in_use(taken), in_use(taken)));
  }
  Placement whole{size};
  const Counts counts = round_robin(size, taken);
  for (int node = 0; node < std::ssize(counts); ++node) {
    if (counts[node] == 0) continue;
    std::copy_n(fabric_[node].begin(), counts[node] * needs.gpus_per_rank,
                std::back_inserter(whole.gpus));
    whole.shares.push_back({node, counts[node]});
  }
  return whole;
}

std::vector<std::vector<int>> Placer::pools_by_node(const Needs& needs,
                                                    const std::vector<int>& among) {
  std::vector<std::vector<int>> pools;
  int first_gpu = 0;
  for (int node = 0; node < std::ssize(nodes_); first_gpu += std::ssize(nodes_[node++].gpus)) {
    std::vector<int> own;
    for (const int gpu : among) {
      if (machine_.gpus[gpu].node == node) own.push_back(gpu - first_gpu);
    }
    for (int& gpu : pools.emplace_back(node_placers_[node]->pool(needs, own))) gpu += first_gpu;
  }
  return pools;
}

Placement Placer::within_a_node(const Needs& needs, int size) {
  const std::vector<int> order = by_size(fit_gpus_);
  Counts counts(nodes_.size());
  // If no GPU fits, a node that has GPUs is tried, so that the reason for the skip names the need.
  const int best = fit_gpus_[order.front()] > 0 ? order.front() : machine_.gpus.front().node;
  counts[best] = size;
  return on_nodes(needs, size, counts);
}

Placement Placer::on_nodes(const Needs& needs, int size, const Counts& ranks_by_node) {
  Placement whole{size};
  int first_gpu = 0;
  for (int node = 0; node < std::ssize(nodes_); first_gpu += std::ssize(nodes_[node++].gpus)) {
    if (ranks_by_node[node] == 0) continue;
    Placer& placer = *node_placers_[node];
    placer.share_gpus_ = share_gpus_ || size > ranks_;
    const Placement part = placer.on_gpus(needs, ranks_by_node[node]);
    if (part.skip) return skipped(size, "on " + machine_.nodes[node].name + ", " + *part.skip);
    for (const int gpu : part.gpus) whole.gpus.push_back(first_gpu + gpu);
    whole.shares.push_back({node, ranks_by_node[node]});
  }
  return whole;
}

std::string Placer::why_too_few(const Needs& needs, int size, const Counts& room) {
  if (total(fit_gpus_) == 0) return why_incapable(needs, 1, 0);
  const int least = least_ranks_on_a_node(needs);
  const std::string joined = needs.nvlink        ? " joined by NVLink"
                             : needs.peer_access ? " with peer access"
                                                 : "";
  const int wanted = least * needs.gpus_per_rank;
  const auto fit =
      std::count_if(fit_gpus_.begin(), fit_gpus_.end(), [&](int gpus) { return gpus >= wanted; });
  if (fit < needs.min_nodes) {
    return fmt::format("needs {} with {}{} each; found {}", counted(needs.min_nodes, "node"),
                       counted(wanted, "fitting GPU"), joined, fit);
  }
  if (in_use(room) < needs.min_nodes) {
    return fmt::format("needs {} ranks, for two GPUs{} on each of {} nodes",
                       least * needs.min_nodes, joined, needs.min_nodes);
  }
  const bool could_share =
      may_share(needs) && std::none_of(machine_.gpus.begin(), machine_.gpus.end(),
                                       [](const Gpu& gpu) { return gpu.exclusive_process; });
  return fmt::format("needs {} for each of {} ranks; the nodes have enough for {}{}",
                     counted(needs.gpus_per_rank, "fitting GPU") + joined, size, total(room),
                     could_share ? ". --share-gpus would run it" : "");
}

}  // namespace muster
