#include "core/model/machine.hpp"

#include <algorithm>

#include "core/text/phrases.hpp"

namespace muster {

Machine cluster_of(const std::vector<std::string>& names, const std::vector<Machine>& nodes) {
  Machine cluster;
  std::vector<std::string> drivers;
  for (int at = 0; at < std::ssize(nodes); ++at) {
    const Machine& node = nodes[at];
    cluster.nodes.push_back({names.at(at), node.links, node.driver_version, node.processor});
    for (const Gpu& gpu : node.gpus) cluster.gpus.emplace_back(gpu).node = at;
    cluster.topology_file = node.topology_file;
    const std::string& driver = node.driver_version;
    if (!driver.empty() && std::count(drivers.begin(), drivers.end(), driver) == 0)
      drivers.push_back(driver);
  }
  cluster.driver_version = join(drivers, ", ");
  if (nodes.size() == 1) cluster.links = nodes.front().links;
  return cluster;
}

std::vector<Machine> nodes_of(const Machine& cluster) {
  std::vector<Machine> nodes;
  nodes.reserve(cluster.nodes.size());
  for (const Node& node : cluster.nodes)
    nodes.push_back(
        {{}, node.links, node.driver_version, cluster.topology_file, {}, node.processor});
  for (const Gpu& gpu : cluster.gpus) nodes.at(gpu.node).gpus.emplace_back(gpu).node = 0;
  return nodes;
}

std::map<std::string, std::vector<int>> nvlink_domains(const Machine& cluster) {
  std::map<std::string, std::vector<int>> domains;
  for (int at = 0; at < std::ssize(cluster.gpus); ++at) {
    if (!cluster.gpus[at].fabric.empty()) domains[cluster.gpus[at].fabric].push_back(at);
  }
  std::erase_if(domains, [&](const auto& domain) {
    return cluster.gpus[domain.second.front()].node == cluster.gpus[domain.second.back()].node;
  });
  return domains;
}

}  // namespace muster
