#include "harness/plan/describe.hpp"

#include "core/text/phrases.hpp"
#include "reporters/data/json_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

std::vector<int> indices_of(const Placement& placement, const Machine& machine,
                            std::optional<int> node = {}) {
  std::vector<int> indices;
  for (const int position : placement.gpus) {
    if (!node || machine.gpus[position].node == node)
      indices.push_back(machine.gpus[position].index);
  }
  return indices;
}

std::string ranks_on(int ranks, const std::vector<int>& gpus) {
  const std::string text = counted(ranks, "rank");
  if (gpus.empty()) return text + " on the host";
  return text + (std::ssize(gpus) < ranks ? " sharing " : " on ") +
         (gpus.size() == 1 ? "GPU " : "GPUs ") + number_list(gpus);
}

/// Empty without a launcher.
std::vector<NodeShare> shares_of(const Placement& placement, const Machine& machine) {
  if (placement.skip || machine.nodes.size() != 1) return placement.shares;
  return {{0, placement.world_size}};
}

std::string where(const PlannedCase& one, const Machine& machine) {
  const Placement& placement = one.placement;
  std::vector<std::string> parts;
  for (const auto& [node, ranks] : shares_of(placement, machine)) {
    const std::vector<int> gpus = indices_of(placement, machine, node);
    parts.push_back(
        (gpus.empty() ? counted(ranks, "rank") + " on " : ranks_on(ranks, gpus) + " of ") +
        machine.nodes[node].name);
  }
  return parts.empty() ? ranks_on(placement.world_size, indices_of(placement, machine))
                       : join(parts, " and ");
}

}  // namespace

std::string plan_text(const Plan& plan, const Machine& machine) {
  std::string text;
  if (!machine.topology_file.empty())
    text += "GPUs and links are those of " + machine.topology_file + "\n";
  std::size_t running = 0;
  for (const std::vector<std::size_t>& group : plan.groups) {
    const PlannedCase& lead = plan.cases[group.front()];
    text += lead.info.id.binary + ", " + where(lead, machine) + ":\n";
    for (const std::size_t index : group) text += "  " + plan.cases[index].info.id.name + "\n";
    running += group.size();
  }
  if (running < plan.cases.size()) text += "skipped:\n";
  for (const PlannedCase& one : plan.cases) {
    if (!one.placement.skip) continue;
    const std::string size = one.info.sized ? "@" + std::to_string(one.placement.world_size) : "";
    text += "  " + one.info.id.name + size + "  " + *one.placement.skip + "\n";
  }
  return printable(text, std::string::npos) + std::to_string(running) + " would run in " +
         counted(static_cast<long long>(plan.groups.size()), "group") + ", and " +
         std::to_string(plan.cases.size() - running) + " would be skipped\n";
}

std::string plan_json(const Plan& plan, const Machine& machine) {
  using Json = nlohmann::ordered_json;
  Json tests = Json::array();
  for (const PlannedCase& one : plan.cases) {
    Json& test = tests.emplace_back();
    test["binary"] = one.info.id.binary;
    test["name"] = one.info.id.name;
    test["world_size"] = one.placement.world_size;
    test["gpus"] = indices_of(one.placement, machine);
    test["skip"] = or_null(one.placement.skip);
    test["group"] = Json();
    test["labels"] = one.needs.labels;
    if (!machine.nodes.empty()) test["nodes"] = Json::array();
    for (const auto& [node, ranks] : shares_of(one.placement, machine)) {
      test["nodes"].push_back({{"name", machine.nodes[node].name},
                               {"ranks", ranks},
                               {"gpus", indices_of(one.placement, machine, node)}});
    }
  }
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    for (const std::size_t index : plan.groups[group]) tests[index]["group"] = group;
  }
  Json json;
  json["format"] = 1;
  json["ranks"] = plan.ranks;
  json["topology_file"] = machine.topology_file.empty() ? Json() : Json(machine.topology_file);
  json["tests"] = std::move(tests);
  return json_text(json, 2) + "\n";
}

}  // namespace muster
