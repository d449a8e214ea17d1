#include "harness/plan/plan.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/plan/spread.hpp"

namespace muster {
namespace {

constexpr int default_host_ranks = 2;

std::vector<std::vector<std::size_t>> group(const std::vector<PlannedCase>& cases) {
  using Key = std::tuple<std::size_t, int, std::vector<int>, std::map<std::string, std::string>,
                         bool, std::vector<NodeShare>, int, std::optional<std::uint64_t>, bool>;
  std::map<Key, std::size_t> known;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const PlannedCase& one = cases[i];
    if (one.placement.skip) continue;
    std::size_t at = groups.size();
    if (!one.needs.fresh_process) {
      const Key key{
          one.binary,          one.placement.world_size, one.placement.gpus, one.needs.env,
          one.needs.exclusive, one.placement.shares,     one.info.id.repeat, one.info.seed,
          one.is_recheck};
      at = known.try_emplace(key, at).first->second;
    }
    if (at == groups.size()) groups.emplace_back();
    groups[at].push_back(i);
  }
  return groups;
}

}  // namespace

std::vector<Gpu> gpus_of(const PlannedCase& one, const Machine& machine) {
  std::vector<Gpu> gpus;
  gpus.reserve(one.placement.gpus.size());
  for (const int position : one.placement.gpus) gpus.push_back(machine.gpus[position]);
  return gpus;
}

int default_ranks(const Machine& machine) {
  if (!machine.gpus.empty()) return static_cast<int>(machine.gpus.size());
  return std::max(default_host_ranks, static_cast<int>(machine.nodes.size()));
}

Plan make_plan(const std::vector<Binary>& binaries, const std::vector<SelectedTest>& tests,
               const Machine& machine, std::optional<int> ranks, bool share_gpus, int jobs) {
  const int gpus = static_cast<int>(machine.gpus.size());
  Plan plan{.ranks = ranks.value_or(default_ranks(machine))};
  if (gpus > 0 && plan.ranks > gpus && !share_gpus) {
    throw UsageError("--ranks " + std::to_string(plan.ranks) + " is more than the " +
                     counted(gpus, "GPU") + " here. Add --share-gpus to put several ranks on each");
  }
  Placer placer(machine, plan.ranks, share_gpus);
  for (const SelectedTest& selected : tests) {
    std::optional<Needs> as_earlier;
    if (selected.earlier)
      as_earlier.emplace(selected.needs).ranks = {selected.earlier->id.world_size};
    const std::vector<Placement> placements =
        selected.disabled ? std::vector<Placement>{{plan.ranks, {}, "disabled"}}
                          : placer.place(as_earlier ? *as_earlier : selected.needs);
    for (const Placement& placement : placements) {
      const CaseId id{binaries[selected.binary].name, selected.test.name(), placement.world_size};
      CaseInfo info{.id = id,
                    .suite = selected.test.suite,
                    .sized = !selected.disabled && !selected.needs.ranks.empty(),
                    .file = selected.test.file,
                    .line = selected.test.line};
      if (selected.earlier) {
        info.id.repeat = selected.earlier->id.repeat;
        info.seed = selected.earlier->seed;
      }
      plan.cases.push_back(
          {std::move(info), selected.binary, selected.needs, placement, selected.disabled});
      plan.cases.back().is_recheck = selected.is_recheck;
    }
  }
  if (machine.nodes.size() <= 1) spread(plan.cases, machine, placer, jobs);
  plan.groups = group(plan.cases);
  return plan;
}

void spread_together(const std::vector<Plan*>& plans, const Machine& machine, int jobs) {
  std::vector<PlannedCase> cases;
  int ranks = 1;
  for (const Plan* plan : plans) {
    cases.insert(cases.end(), plan->cases.begin(), plan->cases.end());
    ranks = std::max(ranks, plan->ranks);
  }
  Placer placer(machine, ranks, true);
  spread(cases, machine, placer, jobs);
  auto moved = cases.begin();
  for (Plan* plan : plans) {
    for (PlannedCase& one : plan->cases) one.placement = moved++->placement;
    plan->groups = group(plan->cases);
  }
}

}  // namespace muster
