#include "harness/plan/placement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/topology/cliques.hpp"

namespace muster {
namespace {

constexpr double bytes_per_gib = 1 << 30;

int size_of(const std::vector<int>& gpus) { return static_cast<int>(gpus.size()); }

std::string size_rule(const Needs& needs) {
  std::string rule = "at least " + counted(needs.smallest_world(), "rank");
  if (needs.max_ranks) rule += fmt::format(" and at most {}", *needs.max_ranks);
  if (needs.ranks_multiple_of > 1)
    rule += fmt::format(", in multiples of {}", needs.ranks_multiple_of);
  return rule;
}

}  // namespace

bool needs_distinct_cards(const Needs& needs, const Machine& machine) {
  return needs.nccl && std::any_of(machine.gpus.begin(), machine.gpus.end(),
                                   [](const Gpu& gpu) { return gpu.is_mig(); });
}

bool go_together(const Needs& needs, const Machine& machine, int a, int b) {
  const Link& link = machine.links[a][b];
  // NCCL takes two instances of one card for the same GPU.
  return (link.nvlink || !needs.nvlink) && (link.peer_access || !needs.peer_access) &&
         !(needs.nccl && on_one_card(machine.gpus[a], machine.gpus[b]));
}

Placer::Placer(const Machine& machine, int ranks, bool share_gpus)
    : machine_(machine), ranks_(ranks), share_gpus_(share_gpus) {
  if (machine.nodes.size() > 1) nodes_ = nodes_of(machine);
  for (const Machine& node : nodes_)
    node_placers_.push_back(std::make_unique<Placer>(node, ranks, share_gpus));
}

std::vector<Placement> Placer::place(const Needs& needs) {
  fit_gpus_.clear();
  for (const auto& node : node_placers_)
    fit_gpus_.push_back(size_of(node->connected(needs, node->capable(needs, 1))));
  fabric_ = needs.nvlink ? largest_fabric(needs) : std::vector<std::vector<int>>();
  std::vector<Placement> placements;
  placements.reserve(needs.ranks.size());
  for (const int size : needs.ranks) placements.push_back(at_size(needs, size));
  if (!placements.empty()) return placements;
  for (int size = ranks_; size >= 1; --size) {
    if (!needs.allow_world(size)) continue;
    if (Placement placement = at_size(needs, size); !placement.skip) return {placement};
  }
  return {skipped(ranks_, *at_size(needs, needs.smallest_world()).skip)};
}

std::vector<int> Placer::pool(const Needs& needs, const std::vector<int>& among) {
  std::vector<int> able = capable(needs, 1);
  std::erase_if(able,
                [&](int gpu) { return !std::binary_search(among.begin(), among.end(), gpu); });
  return connected(needs, able);
}

Placement Placer::at_size(const Needs& needs, int size) {
  if (!needs.allow_world(size))
    return skipped(size, fmt::format("needs {}, which {} is not", size_rule(needs), size));
  if (needs.min_nodes > std::max<int>(1, std::ssize(nodes_))) {
    return skipped(size, fmt::format("needs {} nodes; this run has {}", needs.min_nodes,
                                     nodes_.empty() ? "one" : std::to_string(nodes_.size())));
  }
  Placement placement = nodes_.empty() ? on_gpus(needs, size) : across_nodes(needs, size);
  if (placement.skip) return placement;
  if (const Gpu* gpu = shared_but_exclusive(placement)) {
    const std::string why =
        fmt::format("GPU {}{} is in exclusive-process compute mode, which admits one rank",
                    gpu->index, nodes_.empty() ? "" : " of " + machine_.nodes[gpu->node].name);
    if (size > ranks_)
      return skipped(size,
                     fmt::format("needs {} ranks; this run has {}, and {}", size, ranks_, why));
    throw UsageError(fmt::format(
        "--share-gpus cannot put {} ranks on {}: {}. Leave the option out, start MPS, or have the "
        "mode changed with nvidia-smi -c DEFAULT",
        size, counted(size_of(placement.gpus), "GPU"), why));
  }
  if (size <= ranks_) return placement;
  const bool shares = !placement.gpus.empty() && size > size_of(placement.gpus);
  return skipped(size, fmt::format("needs {} ranks; this run has {}. --ranks {}{} would run it",
                                   size, ranks_, size, shares ? " --share-gpus" : ""));
}

const Gpu* Placer::shared_but_exclusive(const Placement& placement) const {
  std::vector<NodeShare> shares = placement.shares;
  if (shares.empty()) shares = {{0, placement.world_size}};
  for (const auto& [node, ranks] : shares) {
    std::vector<const Gpu*> own;
    for (const int position : placement.gpus) {
      if (machine_.gpus[position].node == node) own.push_back(&machine_.gpus[position]);
    }
    // A node's ranks take its GPUs in turn.
    for (int at = 0; at < std::ssize(own) && at + std::ssize(own) < ranks; ++at) {
      if (own[at]->exclusive_process) return own[at];
    }
  }
  return nullptr;
}

/// Above --ranks it assumes --share-gpus, so that the caller can say whether flags would help.
Placement Placer::on_gpus(const Needs& needs, int size) {
  if (machine_.gpus.empty()) {
    if (!needs.gpu) return {size, {}, {}};
    return skipped(size, needs.nvlink ? "needs GPUs joined by NVLink; found no GPU"
                                      : "needs a GPU; found none");
  }
  const int wanted =
      static_cast<int>(std::min<long long>(1LL * size * needs.gpus_per_rank, largest_world));
  const std::vector<int> able = capable(needs, 1);
  const std::vector<int> pool = connected(needs, able);
  if (size_of(pool) >= wanted) return {size, {pool.begin(), pool.begin() + wanted}, {}};

  const bool sharing_would_do = may_share(needs) && !pool.empty();
  if (sharing_would_do) {
    const int ranks_per_gpu = (size + size_of(pool) - 1) / size_of(pool);
    const std::vector<int> roomy = capable(needs, ranks_per_gpu);
    if (!std::includes(roomy.begin(), roomy.end(), pool.begin(), pool.end())) {
      return skipped(size, fmt::format("needs {} GiB for each of {} ranks; a GPU has too little "
                                       "for the {} that would share it",
                                       needs.min_memory_gib, size, ranks_per_gpu));
    }
    if (share_gpus_ || size > ranks_) return {size, pool, {}};
  }
  std::string reason;
  if (size_of(able) < std::min(wanted, static_cast<int>(machine_.gpus.size()))) {
    reason =
        why_incapable(needs, sharing_would_do || !may_share(needs) ? wanted : 1, size_of(able));
  } else if (needs.nvlink || (needs.peer_access && size_of(able) >= wanted)) {
    reason = fmt::format("needs {} GPUs with {} between every pair; ", wanted,
                         !needs.nvlink       ? "peer access"
                         : needs.peer_access ? "NVLink and peer access"
                                             : "NVLink");
    reason += pool.size() > 1 ? fmt::format("the largest such set has {}", pool.size())
                              : "found no such pair among " + counted(size_of(able), "GPU");
  } else if (!needs.peer_access && pool.size() < able.size()) {
    reason = fmt::format(
        "needs {} GPUs for NCCL, which does not work between the MIG instances of one card; found "
        "{}",
        wanted, counted(size_of(pool), "card"));
  } else {
    reason = fmt::format("needs {} GPUs that no ranks share; found {}", wanted, able.size());
  }
  if (sharing_would_do && shared_but_exclusive({size, pool}) == nullptr)
    reason += ". --share-gpus would run it";
  return skipped(size, reason);
}

std::vector<int> Placer::capable(const Needs& needs, int ranks_per_gpu) const {
  std::vector<int> able;
  for (int i = 0; i < static_cast<int>(machine_.gpus.size()); ++i) {
    const Gpu& gpu = machine_.gpus[i];
    const double gib = static_cast<double>(gpu.memory_bytes.value_or(0)) / bytes_per_gib;
    if (gpu.compute >= needs.min_compute && gib >= needs.min_memory_gib * ranks_per_gpu)
      able.push_back(i);
  }
  return able;
}

const std::vector<int>& Placer::connected(const Needs& needs, const std::vector<int>& gpus) {
  const bool by_card = needs_distinct_cards(needs, machine_);
  const auto [entry, is_new] =
      cliques_.try_emplace({needs.nvlink, needs.peer_access, by_card, gpus}, gpus);
  if (!is_new || (!needs.nvlink && !needs.peer_access && !by_card)) return entry->second;
  Adjacency joined(gpus.size(), std::vector<bool>(gpus.size()));
  for (std::size_t a = 0; a < gpus.size(); ++a) {
    for (std::size_t b = 0; b < gpus.size(); ++b)
      joined[a][b] = go_together(needs, machine_, gpus[a], gpus[b]);
  }
  entry->second.clear();
  for (const int member : largest_clique(joined)) entry->second.push_back(gpus[member]);
  return entry->second;
}

std::string Placer::why_incapable(const Needs& needs, int wanted, int found) const {
  std::vector<std::string> asked;
  std::vector<std::string> best;
  ComputeCapability compute;
  std::uint64_t memory = 0;
  for (const Gpu& gpu : machine_.gpus) {
    compute = std::max(compute, gpu.compute.value_or(compute));
    memory = std::max(memory, gpu.memory_bytes.value_or(0));
  }
  if (const auto& least = needs.min_compute) {
    asked.push_back("compute capability " + least->text());
    best.push_back(compute.text());
  }
  if (needs.min_memory_gib > 0) {
    asked.push_back(fmt::format("{} GiB", needs.min_memory_gib));
    best.push_back(fmt::format("{:.1f} GiB", static_cast<double>(memory) / bytes_per_gib));
  }
  const std::string need =
      "needs " + counted(wanted, "GPU") + " with " + join(asked, " and ") + "; ";
  if (!machine_.topology_file.empty())
    return need + "a saved topology does not tell. Leave out --topology";
  return need +
         (found > 0 ? fmt::format("found {}", found) : "the best here has " + join(best, " and "));
}

}  // namespace muster
