#include "harness/topology/describe.hpp"

#include <gmock/gmock.h>

#include <numeric>

namespace muster {
namespace {

using testing::HasSubstr;

Machine machine_of(const std::vector<int>& indices, Link everywhere = {}) {
  Machine machine;
  for (const int index : indices) {
    machine.links.emplace_back(indices.size(), everywhere)[machine.gpus.size()] = {};
    machine.gpus.push_back({.index = index});
  }
  return machine;
}

void set_link(Machine& machine, int a, int b, Link link) {
  machine.links[a][b] = machine.links[b][a] = link;
}

Machine probed() {
  Machine machine = machine_of({3, 1, 0});
  machine.driver_version = "580.1";
  for (Gpu& gpu : machine.gpus) {
    gpu = {gpu.index, "GPU-" + std::to_string(gpu.index), "H100", {{9, 0}}, 3ULL << 29};
  }
  set_link(machine, 0, 1, {.nvlink = true, .peer_access = true});
  set_link(machine, 1, 2, {.nvlink = true});
  set_link(machine, 0, 2, {.peer_access = true});
  return machine;
}

TEST(TopologyJson, NumbersGpusAsNvidiaSmiDoes) {
  const std::string json = topology_json(probed());
  EXPECT_THAT(json, HasSubstr(R"("driver_version":"580.1","gpus":[{"index":3,"uuid":"GPU-3",)"
                              R"("name":"H100","compute":"9.0","memory_bytes":1610612736},)"));
  EXPECT_THAT(json, HasSubstr(R"("nvlink_pairs":[[0,1],[1,3]],"largest_nvlink_group":[1,3],)"
                              R"("peer_access_pairs":[[0,3],[1,3]],)"));
}

TEST(TopologyJson, HasNoGroupWithoutLinks) {
  Machine machine = machine_of({2});
  machine.topology_file = "caf\xe9.txt";
  EXPECT_EQ(topology_json(machine),
            "{\"format\":1,\"topology_file\":\"caf\xef\xbf\xbd.txt\","
            R"("driver_version":null,"gpus":[{"index":2,"uuid":null,"name":null,"compute":null,)"
            R"("memory_bytes":null}],"nvlink_pairs":[],"largest_nvlink_group":[],)"
            R"("peer_access_pairs":[],"largest_peer_access_group":[]})"
            "\n");
  EXPECT_THAT(topology_json({}), HasSubstr(R"("gpus":[],"nvlink_pairs":[])"));
}

TEST(TopologyText, ShowsAMatrix) {
  EXPECT_EQ(topology_text(probed()), R"(3 GPUs, driver 580.1
  GPU 3   H100  compute 9.0  1.5 GiB  GPU-3
  GPU 1   H100  compute 9.0  1.5 GiB  GPU-1
  GPU 0   H100  compute 9.0  1.5 GiB  GPU-0

   GPU   3   1   0
     3   X  NV   P
     1  NV   X NV!
     0   P NV!   X

  NV = NVLink and peer access   P = peer access alone   . = neither
  NV! = NVLink, but no peer access

Largest NVLink group: 2 GPUs (1, 3)
Largest peer access group: 2 GPUs (1, 3)
)");
}

TEST(TopologyText, NamesTheFewerPairsOfALargeMachine) {
  std::vector<int> indices(72);
  std::iota(indices.begin(), indices.end(), 0);
  Machine mesh = machine_of(indices, {true, true});
  mesh.topology_file = "rack.txt";
  set_link(mesh, 5, 40, {});
  EXPECT_EQ(topology_text(mesh), R"(72 GPUs (0-71), read from rack.txt and not probed

NVLink: 2555 of 2556 pairs
  GPU 5   to all but 40
  GPU 40  to all but 5

Largest NVLink group: 71 GPUs (0-39, 41-71)
)");

  Machine sparse = machine_of(indices);
  set_link(sparse, 5, 40, {.peer_access = true});
  EXPECT_THAT(topology_text(sparse), HasSubstr(R"(NVLink: 0 of 2556 pairs
Peer access: 1 of 2556 pairs
  GPU 5   to 40
  GPU 40  to 5

Largest NVLink group: none
)"));
}

TEST(Topology, ShowsFabricsAndComputeModes) {
  std::vector<Machine> nodes(3, probed());
  for (Gpu& gpu : nodes[0].gpus) gpu.fabric = "x.1";
  nodes[1].gpus[0].fabric = "x.2";
  nodes[2].gpus[0].fabric = "x.1";
  nodes[2].gpus[0].exclusive_process = true;
  const Machine cluster = cluster_of({"a", "b", "c"}, nodes);
  EXPECT_THAT(topology_text(cluster),
              testing::EndsWith(")\n\nNVLink fabric x.1: 4 GPUs of a, c\n"));
  EXPECT_THAT(topology_text(cluster), HasSubstr("GPU-3  exclusive-process\n"));
  EXPECT_THAT(topology_json(cluster),
              HasSubstr(R"("fabric":"x.1","exclusive_process":true,"node":"c")"));
}

TEST(TopologyText, SaysWhyThereMayBeNoGpus) {
  EXPECT_THAT(topology_text({}), HasSubstr("no NVIDIA driver"));
  EXPECT_THAT(topology_text({.topology_file = "t.txt"}), HasSubstr("selects no row of t.txt"));
}

}  // namespace
}  // namespace muster
