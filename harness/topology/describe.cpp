#include "harness/topology/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text/phrases.hpp"
#include "harness/topology/cliques.hpp"
#include "reporters/data/json_text.hpp"

namespace muster {
namespace {

using Json = nlohmann::ordered_json;
using Kind = bool Link::*;

// A wider matrix would wrap in a terminal.
constexpr std::size_t widest_matrix = 16;

template <typename Value>
std::vector<Value> sorted(std::vector<Value> values) {
  std::sort(values.begin(), values.end());
  return values;
}

std::vector<std::array<int, 2>> pairs(const Machine& machine, Kind kind) {
  std::vector<std::array<int, 2>> found;
  for (std::size_t a = 0; a < machine.gpus.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const auto [low, high] = std::minmax(machine.gpus[a].index, machine.gpus[b].index);
      if (machine.links[a][b].*kind) found.push_back({low, high});
    }
  }
  return sorted(std::move(found));
}

std::vector<int> largest_group(const Machine& machine, Kind kind) {
  Adjacency adjacency;
  for (const std::vector<Link>& links : machine.links) {
    std::vector<bool>& row = adjacency.emplace_back();
    for (const Link& link : links) row.push_back(link.*kind);
  }
  std::vector<int> group = largest_clique(adjacency);
  if (group.size() < 2) return {};
  for (int& member : group) member = machine.gpus[member].index;
  return sorted(std::move(group));
}

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string gpu_lines(const Machine& machine) {
  std::string text;
  for (const Gpu& gpu : machine.gpus) {
    text += fmt::format("  GPU {:<2}  {}", gpu.index, gpu.name);
    if (gpu.compute) text += "  compute " + gpu.compute->text();
    if (gpu.memory_bytes) {
      text += fmt::format("  {:.1f} GiB", static_cast<double>(*gpu.memory_bytes) / (1 << 30));
    }
    text += fmt::format("  {}{}\n", gpu.uuid, gpu.exclusive_process ? "  exclusive-process" : "");
  }
  return text;
}

std::string link_matrix(const Machine& machine) {
  std::string text = "   GPU";
  for (const Gpu& gpu : machine.gpus) text += fmt::format("{:>4}", gpu.index);
  bool any_dead = false;
  for (std::size_t a = 0; a < machine.gpus.size(); ++a) {
    text += fmt::format("\n{:>6}", machine.gpus[a].index);
    for (std::size_t b = 0; b < machine.gpus.size(); ++b) {
      const Link link = machine.links[a][b];
      const char* cell = link.peer_access ? "P" : ".";
      if (link.nvlink) cell = link.peer_access ? "NV" : "NV!";
      any_dead = any_dead || (link.nvlink && !link.peer_access);
      text += fmt::format("{:>4}", a == b ? "X" : cell);
    }
  }
  if (!machine.topology_file.empty()) return text + "\n\n  NV = NVLink   . = none\n";
  return text + "\n\n  NV = NVLink and peer access   P = peer access alone   . = neither\n" +
         (any_dead ? "  NV! = NVLink, but no peer access\n" : "");
}

// Names whichever pairs are fewer, those with the link or those without.
std::string link_summary(const Machine& machine, Kind kind, std::string_view title) {
  const std::size_t count = machine.gpus.size();
  const std::size_t all = count * (count - 1) / 2;
  const std::size_t linked = pairs(machine, kind).size();
  std::string text = fmt::format("{}: {} of {} pairs\n", title, linked, all);
  const bool name_linked = 2 * linked <= all;
  for (std::size_t a = 0; a < count; ++a) {
    std::vector<int> others;
    for (std::size_t b = 0; b < count; ++b) {
      if (a != b && machine.links[a][b].*kind == name_linked) {
        others.push_back(machine.gpus[b].index);
      }
    }
    if (others.empty()) continue;
    text += fmt::format("  GPU {:<2}  {} {}\n", machine.gpus[a].index,
                        name_linked ? "to" : "to all but", number_list(sorted(others)));
  }
  return text;
}

std::string group_line(const std::vector<int>& group, std::string_view title) {
  if (group.empty()) return fmt::format("Largest {} group: none\n", title);
  return fmt::format("Largest {} group: {} GPUs ({})\n", title, group.size(), number_list(group));
}

Json json_of(const Machine& machine) {
  Json gpus = Json::array();
  for (const Gpu& gpu : machine.gpus) {
    gpus.push_back({{"index", gpu.index},
                    {"uuid", null_if_empty(gpu.uuid)},
                    {"name", null_if_empty(gpu.name)},
                    {"compute", gpu.compute ? Json(gpu.compute->text()) : Json()},
                    {"memory_bytes", or_null(gpu.memory_bytes)}});
    if (!gpu.fabric.empty()) gpus.back()["fabric"] = gpu.fabric;
    if (gpu.exclusive_process) gpus.back()["exclusive_process"] = true;
  }
  return {{"format", 1},
          {"topology_file", null_if_empty(machine.topology_file)},
          {"driver_version", null_if_empty(machine.driver_version)},
          {"gpus", std::move(gpus)},
          {"nvlink_pairs", pairs(machine, &Link::nvlink)},
          {"largest_nvlink_group", largest_group(machine, &Link::nvlink)},
          {"peer_access_pairs", pairs(machine, &Link::peer_access)},
          {"largest_peer_access_group", largest_group(machine, &Link::peer_access)}};
}

/// The GPUs' numbers repeat from node to node, so the links of several are under `nodes` alone.
Json cluster_json(const Machine& cluster) {
  const std::vector<Machine> nodes = nodes_of(cluster);
  Json all = json_of(nodes.size() == 1 ? cluster
                                       : Machine{.driver_version = cluster.driver_version,
                                                 .topology_file = cluster.topology_file});
  all["gpus"] = Json::array();
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    Json node = {{"name", cluster.nodes[at].name}};
    node.update(json_of(nodes[at]));
    node.erase("format");
    for (const Json& gpu : node["gpus"]) all["gpus"].emplace_back(gpu)["node"] = node["name"];
    all["nodes"].push_back(std::move(node));
  }
  return all;
}

std::string cluster_text(const Machine& cluster) {
  const std::vector<Machine> nodes = nodes_of(cluster);
  std::string text =
      counted(std::ssize(nodes), "node") + ", " + counted(std::ssize(cluster.gpus), "GPU") + "\n";
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    text += "\n" + cluster.nodes[at].name + ": " +
            (nodes[at].gpus.empty() ? "no GPUs\n" : topology_text(nodes[at]));
  }
  for (const auto& [fabric, gpus] : nvlink_domains(cluster)) {
    std::vector<std::string> names;
    for (const int gpu : gpus) names.push_back(cluster.nodes[cluster.gpus[gpu].node].name);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    text +=
        fmt::format("\nNVLink fabric {}: {} GPUs of {}\n", fabric, gpus.size(), join(names, ", "));
  }
  return text;
}

}  // namespace

std::string topology_json(const Machine& machine) {
  return json_text(machine.nodes.empty() ? json_of(machine) : cluster_json(machine)) + "\n";
}

std::string topology_text(const Machine& machine) {
  if (!machine.nodes.empty()) return cluster_text(machine);
  const bool saved = !machine.topology_file.empty();
  if (machine.gpus.empty()) {
    if (saved) {
      return fmt::format("No GPUs: CUDA_VISIBLE_DEVICES selects no row of {}.\n",
                         machine.topology_file);
    }
    return "No GPUs: there is no NVIDIA driver, it finds none, or CUDA_VISIBLE_DEVICES hides "
           "them.\n"
           "Tests that need one are skipped. To plan for another machine, give --topology FILE.\n";
  }

  std::string text = counted(machine.gpus.size(), "GPU");
  if (saved) {
    std::vector<int> indices;
    indices.reserve(machine.gpus.size());
    for (const Gpu& gpu : machine.gpus) indices.push_back(gpu.index);
    text += fmt::format(" ({}), read from {} and not probed\n", number_list(indices),
                        machine.topology_file);
  } else {
    if (!machine.driver_version.empty()) text += ", driver " + machine.driver_version;
    text += "\n" + gpu_lines(machine);
  }
  if (machine.gpus.size() == 1) return text;

  text += "\n";
  if (machine.gpus.size() <= widest_matrix) {
    text += link_matrix(machine);
  } else {
    text += link_summary(machine, &Link::nvlink, "NVLink");
    if (!saved) text += link_summary(machine, &Link::peer_access, "Peer access");
  }
  text += "\n" + group_line(largest_group(machine, &Link::nvlink), "NVLink");
  if (!saved) text += group_line(largest_group(machine, &Link::peer_access), "peer access");
  return text;
}

}  // namespace muster
