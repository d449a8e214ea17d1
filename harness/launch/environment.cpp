#include "harness/launch/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "core/os/process.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

constexpr std::array selection_names = {"GTEST_FILTER",
                                        "GTEST_REPEAT",
                                        "GTEST_SHUFFLE",
                                        "GTEST_RANDOM_SEED",
                                        "GTEST_FAIL_FAST",
                                        "GTEST_FLAGFILE",
                                        "GTEST_TOTAL_SHARDS",
                                        "GTEST_SHARD_INDEX",
                                        "GTEST_SHARD_STATUS_FILE",
                                        "TESTBRIDGE_TEST_ONLY",
                                        "TESTBRIDGE_TEST_RUNNER_FAIL_FAST"};

}  // namespace

Environment inherited_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  for (const char* name : selection_names) environment.erase(name);
  for (const char* name :
       {"GTEST_OUTPUT", "GTEST_COLOR", "GTEST_BRIEF", "XML_OUTPUT_FILE", "TEST_PREMATURE_EXIT_FILE",
        "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "GROUP_RANK",
        protocol::connect_variable, protocol::list_variable, protocol::seed_variable,
        protocol::node_rank_variable}) {
    environment.erase(name);
  }
  std::erase_if(environment,
                [](const auto& entry) { return entry.first.starts_with("CTEST_RESOURCE_GROUP_"); });
  return environment;
}

Environment selection_variables() {
  Environment environment;
  for (const char* name : selection_names) {
    if (const auto value = variable(name)) environment[name] = *value;
  }
  return environment;
}

void Seating::spread_over(const std::vector<int>& node_by_rank) {
  std::map<int, Seat> nodes;
  seats.clear();
  for (const int node : node_by_rank)
    seats.push_back({node, nodes.try_emplace(node, Seat{node, 0, 0}).first->second.company++});
  int groups = 0;
  for (Seat& seat : seats) {
    Seat& node = nodes[seat.node];
    if (seat.place == 0) {
      node.first_group = groups;
      groups += (node.company - 1) / ranks_per_node(node) + 1;
    }
    seat.company = node.company;
    seat.first_group = node.first_group;
  }
  if (nodes.size() == 1 && nodes.contains(0)) seats.clear();
}

int Seating::ranks_per_node(const Seat& seat) const {
  const auto own = static_cast<int>(std::count_if(
      gpus.begin(), gpus.end(), [&](const Gpu& gpu) { return gpu.node == seat.node; }));
  return own == 0 ? seat.company : std::min(seat.company, own);
}

Environment rank_environment(Environment base, const Seating& seating, int rank,
                             Environment wanted) {
  const Seat seat = seating.seat_of(rank);
  const bool on_one_node = seat.company == seating.world_size;
  const int per_node = seating.ranks_per_node(seat);
  const int node = seat.first_group + seat.place / per_node;
  base["RANK"] = std::to_string(rank);
  base["WORLD_SIZE"] = std::to_string(seating.world_size);
  base["LOCAL_RANK"] = std::to_string(seat.place % per_node);
  base["LOCAL_WORLD_SIZE"] =
      std::to_string(std::min(per_node, seat.company - seat.place / per_node * per_node));
  base["GROUP_RANK"] = std::to_string(node);
  if (!on_one_node) base[protocol::node_rank_variable] = std::to_string(seat.place);
  base["MASTER_ADDR"] = seating.master_address;
  base["MASTER_PORT"] = std::to_string(seating.master_port);
  base[protocol::seed_variable] = std::to_string(seating.seed);

  std::vector<std::string> devices;
  devices.reserve(seating.gpus.size());
  for (const Gpu& gpu : seating.gpus) {
    if (gpu.node == seat.node)
      devices.push_back(gpu.uuid.empty() ? std::to_string(gpu.index) : gpu.uuid);
  }
  base["CUDA_VISIBLE_DEVICES"] = join(devices, ",");
  // A saved topology's indices are nvidia-smi's, which follow the bus.
  if (!seating.gpus.empty() && seating.gpus.front().uuid.empty())
    base["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";

  if (on_one_node) base.emplace("NCCL_SOCKET_IFNAME", "lo");
  if (!seating.gpus.empty() && std::ssize(seating.gpus) < seating.world_size) {
    // NCCL refuses two ranks on one GPU unless they seem to be on different hosts.
    base["NCCL_HOSTID"] = "muster-node-" + std::to_string(node);
    if (on_one_node) base["NCCL_SOCKET_IFNAME"] = "lo";
    base["NCCL_NET"] = "Socket";
    base["NCCL_IB_DISABLE"] = "1";
    base["NCCL_MNNVL_ENABLE"] = "0";
    base["NCCL_NVLS_ENABLE"] = "0";
  }
  // A finding then ends the test that caused it. The user's own options come later, and win.
  for (const char* name : {"TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    const std::string own = wanted.contains(name) ? wanted.at(name) : variable(name).value_or("");
    wanted[name] = "halt_on_error=1" + (own.empty() ? "" : ":" + own);
  }
  base.emplace("PYTHONUNBUFFERED", "1");  // or a rank that is killed loses its last output
  for (const auto& [name, value] : wanted) base[name] = fill_placeholders(value, seating, rank);
  return base;
}

std::string fill_placeholders(const std::string& text, const Seating& seating, int rank) {
  if (text.find('{') == std::string::npos) return text;
  const Seat seat = seating.seat_of(rank);
  return Placeholders{rank, seat.place % seating.ranks_per_node(seat), seating.world_size,
                      seating.master_port, seating.output}
      .fill(text);
}

}  // namespace muster
