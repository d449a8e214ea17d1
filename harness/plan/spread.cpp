#include "harness/plan/spread.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace muster {
namespace {

using Gpus = std::vector<int>;

/// Cases that would fit the same sets of GPUs.
using Kind = std::tuple<Gpus, bool, bool, bool, std::optional<ComputeCapability>, double>;

Kind kind_of(const PlannedCase& one, const Machine& machine) {
  const Needs& needs = one.needs;
  return {one.placement.gpus, needs.nvlink,
          needs.peer_access,  needs_distinct_cards(needs, machine),
          needs.min_compute,  needs.min_memory_gib};
}

bool can_move(const PlannedCase& one, const Machine& machine) {
  const Gpus& gpus = one.placement.gpus;
  return !one.placement.skip && !one.needs.exclusive &&
         std::ssize(gpus) >= one.placement.world_size &&
         std::all_of(gpus.begin(), gpus.end(), [&](int gpu) {
           return machine.gpus[gpu].name == machine.gpus[gpus.front()].name;
         });
}

/// Cuts sets out of `free`, and adds them to `sets` until there are `most`.
void cut_sets(const PlannedCase& one, Placer& placer, std::size_t most, Gpus& free,
              std::vector<Gpus>& sets) {
  const std::size_t size = one.placement.gpus.size();
  while (sets.size() < most && free.size() >= size) {
    const Gpus pool = placer.pool(one.needs, free);
    if (pool.size() < size) return;
    for (std::size_t at = 0; at + size <= pool.size() && sets.size() < most; at += size) {
      const Gpus& set = sets.emplace_back(pool.begin() + at, pool.begin() + at + size);
      std::erase_if(free, [&](int gpu) { return std::count(set.begin(), set.end(), gpu) > 0; });
    }
  }
}

std::vector<Gpus> sets_for(const PlannedCase& one, const Machine& machine, Placer& placer,
                           std::size_t most, const std::set<int>& reserved) {
  Gpus all;
  Gpus unreserved;
  for (int gpu = 0; gpu < std::ssize(machine.gpus); ++gpu) {
    if (machine.gpus[gpu].name != machine.gpus[one.placement.gpus.front()].name) continue;
    all.push_back(gpu);
    if (!reserved.contains(gpu)) unreserved.push_back(gpu);
  }
  std::vector<Gpus> sets;
  cut_sets(one, placer, most, unreserved, sets);
  const std::size_t apart = sets.size();
  for (const Gpus& set : sets)
    std::erase_if(all, [&](int gpu) { return std::count(set.begin(), set.end(), gpu) > 0; });
  cut_sets(one, placer, most, all, sets);
  if (2 * apart >= sets.size()) sets.resize(apart);
  return sets;
}

}  // namespace

void spread(std::vector<PlannedCase>& cases, const Machine& machine, Placer& placer,
            int most_sets) {
  std::set<int> reserved;
  for (const bool nvlink : {true, false}) {
    std::map<Kind, std::vector<PlannedCase*>> kinds;
    for (PlannedCase& one : cases) {
      if (one.needs.nvlink == nvlink && can_move(one, machine))
        kinds[kind_of(one, machine)].push_back(&one);
    }
    for (const auto& [kind, members] : kinds) {
      const std::vector<Gpus> sets =
          sets_for(*members.front(), machine, placer,
                   std::min<std::size_t>(members.size(), most_sets), reserved);
      for (std::size_t i = 0; i < members.size() && !sets.empty(); ++i)
        members[i]->placement.gpus = sets[i % sets.size()];
    }
    for (const PlannedCase& one : cases) {
      if (one.needs.nvlink) reserved.insert(one.placement.gpus.begin(), one.placement.gpus.end());
    }
  }
}

}  // namespace muster
