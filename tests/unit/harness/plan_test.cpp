#include "harness/plan/plan.hpp"

#include <gmock/gmock.h>

#include <functional>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using namespace testing;

/// Hopper GPUs of 80 GiB, with peer access wherever there is NVLink.
Machine machine_of(
    int count, const std::function<bool(int, int)>& linked = [](int, int) { return true; }) {
  Machine machine;
  for (int a = 0; a < count; ++a) {
    machine.gpus.push_back(
        {a, "GPU-" + std::to_string(a), "", ComputeCapability{9, 0}, 80ULL << 30});
    auto& row = machine.links.emplace_back();
    for (int b = 0; b < count; ++b) row.push_back({a != b && linked(a, b), a != b && linked(a, b)});
  }
  return machine;
}

/// Each placement as "4 on 0, 1", or as its reason to skip.
std::string placed(const std::string& list, const Machine& machine, int ranks, bool share = false) {
  Needs needs;
  for (const Need& need : parse_needs(list)) needs.add(need);
  std::vector<std::string> parts;
  for (const Placement& one : Placer(machine, ranks, share).place(needs)) {
    parts.push_back(
        one.skip.value_or(std::to_string(one.world_size) + " on " + number_list(one.gpus)));
  }
  return join(parts, " | ");
}

TEST(Placement, TakesTheLargestSizeThatFits) {
  const Machine pairs = machine_of(6, [](int a, int b) { return a >= 2 && a / 2 == b / 2; });
  EXPECT_EQ(placed("", pairs, 5), "5 on 0-4");
  EXPECT_EQ(placed("ranks_multiple_of=4", pairs, 6), "4 on 0-3");
  EXPECT_EQ(placed("nvlink", pairs, 6), "2 on 2, 3");
  EXPECT_EQ(placed("peer_access", pairs, 6), "2 on 2, 3");
  EXPECT_EQ(placed("gpus_per_rank=2", pairs, 6), "3 on 0-5");
  EXPECT_EQ(placed("gpus_per_rank=2,nvlink", pairs, 6), "1 on 2, 3");
}

TEST(Placement, PassesOverGpusThatFallShort) {
  Machine mixed = machine_of(4);
  mixed.gpus[0].compute = {8, 0};
  mixed.gpus[2].memory_bytes = 24ULL << 30;
  EXPECT_EQ(placed("min_compute=8.9", mixed, 4), "3 on 1, 2, 3");
  EXPECT_EQ(placed("min_compute=8.9,min_memory_gib=40", mixed, 4), "2 on 1, 3");
}

TEST(Placement, LinksThatAreUpDoNotProvePeerAccess) {
  Machine machine = machine_of(3);
  machine.links[0][1].peer_access = machine.links[1][0].peer_access = false;
  EXPECT_EQ(placed("nvlink", machine, 3), "3 on 0, 1, 2");
  EXPECT_EQ(placed("nvlink,peer_access", machine, 3), "2 on 0, 2");
}

TEST(Placement, SharesOnlyWhatMayBeShared) {
  const Machine two = machine_of(2);
  EXPECT_EQ(placed("nccl", two, 8, true), "8 on 0, 1");
  EXPECT_EQ(placed("peer_access", machine_of(1), 8, true), "8 on 0");
  EXPECT_EQ(placed("nvlink", two, 8, true), "2 on 0, 1");
  EXPECT_EQ(placed("own_gpu", two, 8, true), "2 on 0, 1");
  EXPECT_EQ(placed("min_memory_gib=30", two, 8, true), "4 on 0, 1");
}

TEST(Placement, ASkipSaysWhatWasNeededFoundAndWouldHelp) {
  const Machine apart = machine_of(2, [](int, int) { return false; });
  EXPECT_EQ(placed("nccl", {}, 2), "needs a GPU; found none");
  EXPECT_EQ(placed("min_ranks=16", {}, 2),
            "needs 16 ranks; this run has 2. --ranks 16 would run it");
  EXPECT_EQ(placed("ranks=2,4", apart, 2),
            "2 on 0, 1 | needs 4 ranks; this run has 2. --ranks 4 --share-gpus would run it");
  EXPECT_EQ(placed("ranks=4,own_gpu", apart, 2), "needs 4 GPUs that no ranks share; found 2");
  EXPECT_EQ(placed("nvlink", apart, 2),
            "needs 2 GPUs with NVLink between every pair; found no such pair among 2 GPUs");
  EXPECT_THAT(placed("peer_access", apart, 2), EndsWith("--share-gpus would run it"));
  EXPECT_EQ(placed("min_memory_gib=100", apart, 2),
            "needs 1 GPU with 100 GiB; the best here has 80.0 GiB");
  EXPECT_EQ(placed("min_nodes=2", apart, 2), "needs 2 nodes; this run has one");
  EXPECT_THAT(placed("nccl,max_ranks=1", apart, 2), HasSubstr("at most 1"));
}

TEST(Placement, FindsTheLargestSetOnARackWithDeadLinks) {
  const Machine rack = machine_of(72, [](int a, int b) { return a / 3 != b / 3; });
  EXPECT_THAT(placed("nvlink", rack, 72), StartsWith("24 on 0, 3, 6, "));
  EXPECT_THAT(placed("nvlink,ranks=32", rack, 72), EndsWith("the largest such set has 24"));
}

/// Cards of seven MIG instances each.
Machine mig_cards(int cards) {
  Machine machine = machine_of(7 * cards, [](int, int) { return false; });
  for (Gpu& gpu : machine.gpus) {
    gpu.uuid = "MIG-" + std::to_string(gpu.index);
    gpu.index /= 7;
  }
  return machine;
}

TEST(Placement, NcclGetsOneMigInstanceOfEachCard) {
  EXPECT_EQ(placed("gpu", mig_cards(1), 7), "7 on 0-6");
  EXPECT_EQ(placed("nccl", mig_cards(1), 7),
            "needs 2 GPUs for NCCL, which does not work between the MIG instances of one card; "
            "found 1 card. --share-gpus would run it");
  EXPECT_EQ(placed("nccl", mig_cards(1), 7, true), "7 on 0");
  EXPECT_EQ(placed("nccl", mig_cards(3), 21), "3 on 0, 7, 14");
  EXPECT_EQ(placed("nccl,ranks=4", mig_cards(2), 14, true), "4 on 0, 7");
}

TEST(Placement, PeerAccessStaysWithinOneMigInstance) {
  EXPECT_THAT(placed("peer_access,nccl", mig_cards(2), 14), HasSubstr("with peer access"));
  EXPECT_EQ(placed("peer_access", mig_cards(2), 4, true), "4 on 0");
}

TEST(Placement, AGpuThatAdmitsOneProcessIsNeverShared) {
  Machine machine = machine_of(2, [](int, int) { return false; });
  machine.gpus[1].exclusive_process = true;
  EXPECT_THAT([&] { placed("nccl", machine, 4, true); },
              ThrowsMessage<UsageError>(HasSubstr("GPU 1 is in exclusive-process compute mode")));
  EXPECT_EQ(placed("nccl", machine, 2, true), "2 on 0, 1");
  EXPECT_EQ(placed("nccl", machine, 3, true), "3 on 0, 1");
  EXPECT_EQ(placed("own_gpu", machine, 4, true), "2 on 0, 1");
  machine.gpus[0].exclusive_process = true;
  EXPECT_THAT(placed("ranks=4", machine, 2), Not(HasSubstr("would run it")));
  EXPECT_THAT(placed("peer_access", machine, 2), Not(HasSubstr("would run it")));
}

/// Each placement as its ranks by node and its GPUs, or as its reason to skip.
std::string on_nodes(const std::string& list, const std::vector<Machine>& nodes, int ranks,
                     bool share = false) {
  Needs needs;
  for (const Need& need : parse_needs(list)) needs.add(need);
  const Machine cluster = cluster_of({"a", "b", "c"}, nodes);
  const Placement one = Placer(cluster, ranks, share).place(needs).at(0);
  std::string text;
  for (const auto& [node, count] : one.shares)
    text += cluster.nodes[node].name + std::to_string(count) + " ";
  return one.skip.value_or(text + "on " + number_list(one.gpus));
}

TEST(AcrossNodes, RanksAreDealtEvenlyAsFarAsTheGpusGo) {
  const std::vector<Machine> nodes = {machine_of(2), {}, machine_of(6)};
  EXPECT_EQ(on_nodes("gpu", nodes, 8), "a2 c6 on 0-7");
  EXPECT_EQ(on_nodes("gpu", nodes, 3), "a2 c1 on 0, 1, 2");
  EXPECT_EQ(on_nodes("gpus_per_rank=3", nodes, 8), "c2 on 2-7");
  EXPECT_EQ(on_nodes("nccl", nodes, 16, true), "a4 c12 on 0-7");
  EXPECT_EQ(on_nodes("own_gpu", nodes, 16, true), "a2 c6 on 0-7");
  EXPECT_EQ(on_nodes("min_nodes=3", nodes, 4), "a2 b1 c1 on ");
  EXPECT_EQ(on_nodes("", {{}, {}, {}}, 2), "a1 b1 on ");
}

TEST(AcrossNodes, NvlinkHoldsWithinANode) {
  const auto pairs = [](int a, int b) { return a / 2 == b / 2; };
  const std::vector<Machine> nodes = {machine_of(4, pairs), machine_of(3), machine_of(1)};
  EXPECT_EQ(on_nodes("nvlink", nodes, 8), "b3 on 4, 5, 6");
  EXPECT_EQ(on_nodes("nvlink,min_nodes=2", nodes, 8), "a2 b3 on 0, 1, 4, 5, 6");
  EXPECT_EQ(on_nodes("nvlink,ranks=4", nodes, 8),
            "on b, needs 4 GPUs with NVLink between every pair; the largest such set has 3");
  EXPECT_EQ(on_nodes("nvlink,min_nodes=3", nodes, 8),
            "needs 3 nodes with 2 fitting GPUs joined by NVLink each; found 2");
  EXPECT_EQ(on_nodes("nvlink,min_nodes=2", nodes, 3),
            "needs 4 ranks, for two GPUs joined by NVLink on each of 2 nodes");
}

Machine in_fabric(const std::string& fabric, Machine node) {
  for (Gpu& gpu : node.gpus) gpu.fabric = fabric;
  return node;
}

TEST(AcrossNodes, NvlinkSpansTheNodesOfOneFabric) {
  const std::vector<Machine> rack(3, in_fabric("x.1", machine_of(4)));
  EXPECT_EQ(on_nodes("nvlink", rack, 12), "a4 b4 c4 on 0-11");
  EXPECT_EQ(on_nodes("nvlink,ranks=4", rack, 12), "a4 on 0-3");
  EXPECT_EQ(on_nodes("nvlink,ranks=6", rack, 12), "a3 b3 on 0, 1, 2, 4, 5, 6");
  EXPECT_EQ(on_nodes("nvlink,ranks=2,min_nodes=2", rack, 12), "a1 b1 on 0, 4");
  EXPECT_EQ(on_nodes("nvlink,gpus_per_rank=3", rack, 12), "a1 b1 c1 on 0, 1, 2, 4, 5, 6, 8, 9, 10");
  EXPECT_EQ(on_nodes("nvlink,ranks=16", rack, 16, true),
            "needs 16 GPUs with NVLink between every pair; the largest fabric has enough for 12 "
            "ranks");
}

TEST(AcrossNodes, PeerAccessDoesNotSpanAFabric) {
  const std::vector<Machine> rack(3, in_fabric("x.1", machine_of(4)));
  EXPECT_EQ(on_nodes("nvlink,peer_access", rack, 12), "a4 on 0-3");
  EXPECT_EQ(on_nodes("nvlink,peer_access,min_nodes=2,ranks=4", rack, 12), "a2 b2 on 0, 1, 4, 5");
  EXPECT_THAT(on_nodes("nvlink,peer_access,min_nodes=2,ranks=2", rack, 12),
              StartsWith("needs 4 ranks"));
}

TEST(AcrossNodes, NvlinkKeepsToOneFabric) {
  const Machine four = machine_of(4);
  std::vector<Machine> nodes = {in_fabric("x.1", four), in_fabric("x.2", four),
                                in_fabric("x.2", four)};
  EXPECT_EQ(on_nodes("nvlink", nodes, 12), "b4 c4 on 4-11");
  EXPECT_EQ(on_nodes("nvlink,min_nodes=2", nodes, 12), "b4 c4 on 4-11");
  EXPECT_EQ(on_nodes("nvlink,min_nodes=2,ranks=4", nodes, 12), "b2 c2 on 4, 5, 8, 9");
  nodes[1].gpus[0].fabric = "x.1";
  nodes[2].gpus[3].compute = {8, 0};
  EXPECT_EQ(on_nodes("nvlink,min_compute=9.0", nodes, 12), "b3 c3 on 5-10");
  nodes[2] = four;
  EXPECT_EQ(on_nodes("nvlink", nodes, 12), "a4 b1 on 0-4");
}

TEST(AcrossNodes, MigAndComputeModeHoldOnEachNode) {
  EXPECT_EQ(on_nodes("nccl", {mig_cards(1), mig_cards(1)}, 14), "a1 b1 on 0, 7");
  std::vector<Machine> nodes(2, machine_of(1));
  nodes[1].gpus[0].exclusive_process = true;
  EXPECT_THAT([&] { on_nodes("gpu", nodes, 4, true); },
              ThrowsMessage<UsageError>(HasSubstr("GPU 0 of b is in exclusive-process")));
  EXPECT_EQ(on_nodes("gpu", nodes, 3, true), "a2 b1 on 0, 1");
}

TEST(AcrossNodes, ASkipSaysWhatIsLacking) {
  const std::vector<Machine> nodes = {machine_of(1), machine_of(2)};
  EXPECT_EQ(on_nodes("min_nodes=3", nodes, 3), "needs 3 nodes; this run has 2");
  EXPECT_EQ(on_nodes("gpu", {{}, {}}, 2), "needs a GPU; found none");
  EXPECT_EQ(on_nodes("ranks=4", nodes, 3),
            "needs 4 ranks; this run has 3. --ranks 4 --share-gpus would run it");
  EXPECT_THAT(on_nodes("ranks=4,own_gpu", nodes, 3), EndsWith("the nodes have enough for 3"));
  EXPECT_THAT(on_nodes("min_compute=10.0", nodes, 3), EndsWith("the best here has 9.0"));
}

std::vector<Binary> binary_with(const std::vector<std::string>& lists) {
  Listing listing;
  for (const std::string& list : lists) {
    const std::string name = "t" + std::to_string(listing.tests.size());
    listing.tests.push_back({"S", name});
    listing.declarations.push_back({"S, " + name, false, "", 0, parse_needs(list)});
  }
  return {{"./b", "b", listing}};
}

TEST(Plan, GroupsWhatCanShareProcesses) {
  const auto binaries = binary_with({"", "max_ranks=2", "nccl", "env=A=1", "fresh_process",
                                     "min_ranks=9", "ranks=2", "exclusive"});
  const Plan plan = make_plan(binaries, select_tests(binaries, {}).tests, machine_of(4), {}, false);
  EXPECT_THAT(plan.groups, ElementsAre(ElementsAre(0, 2), ElementsAre(1, 6), ElementsAre(3),
                                       ElementsAre(4), ElementsAre(7)));
}

/// Each case's GPUs, where up to `jobs` groups may run side by side.
std::vector<std::string> dealt(const std::vector<std::string>& lists, const Machine& machine,
                               int jobs = 100) {
  const auto binaries = binary_with(lists);
  const Plan plan = make_plan(binaries, select_tests(binaries, {}).tests, machine, {}, false, jobs);
  std::vector<std::string> places;
  places.reserve(plan.cases.size());
  for (const PlannedCase& one : plan.cases) places.push_back(number_list(one.placement.gpus));
  return places;
}

TEST(Plan, DealsSmallCasesOutOverTheMachine) {
  const std::vector<std::string> pairs(3, "ranks=2");
  EXPECT_THAT(dealt(pairs, machine_of(5)), ElementsAre("0, 1", "2, 3", "0, 1"));
  EXPECT_THAT(dealt(pairs, machine_of(5), 1), Each("0, 1"));
  EXPECT_THAT(dealt({"max_ranks=1,gpus_per_rank=2", "ranks=2", "ranks=2,exclusive"}, machine_of(6)),
              ElementsAre("0, 1", "2, 3", "0, 1"));
}

TEST(Plan, LeavesNvlinkToTheCasesThatNeedIt) {
  const Machine bridged =
      machine_of(6, [](int a, int b) { return a < 4 && a % 2 == b % 2 && b < 4; });
  EXPECT_THAT(dealt({"ranks=1", "nvlink", "ranks=1", "ranks=1"}, bridged),
              ElementsAre("1", "0, 2", "3", "4"));
  EXPECT_THAT(dealt({"nvlink", "nvlink", "nvlink", "ranks=2"}, bridged),
              ElementsAre("0, 2", "1, 3", "0, 2", "4, 5"));
  EXPECT_THAT(dealt({"nvlink", "ranks=1", "ranks=1"}, machine_of(2)),
              ElementsAre("0, 1", "0", "1"));
}

TEST(Plan, DealsNcclCasesOutOverTheCardsOfMigInstances) {
  EXPECT_THAT(dealt({"ranks=2,nccl", "ranks=2,nccl", "ranks=2", "ranks=2"}, mig_cards(2)),
              ElementsAre("0, 7", "1, 8", "0, 1", "2, 3"));
}

TEST(Plan, KeepsACaseOnOneGpuModel) {
  Machine mixed = machine_of(3);
  mixed.gpus[1].name = "another";
  EXPECT_THAT(dealt({"ranks=1", "ranks=1", "ranks=1"}, mixed), ElementsAre("0", "2", "0"));
}

TEST(Selection, GoesByLabel) {
  const auto selected = select_tests(binary_with({"label=a", "label=a,label=slow", "label=b", ""}),
                                     {.labels = {"a", "b"}, .excluded_labels = {"slow"}});
  std::vector<std::string> names;
  names.reserve(selected.tests.size());
  for (const SelectedTest& one : selected.tests) names.push_back(one.test.test);
  EXPECT_THAT(names, ElementsAre("t0", "t2"));
}

TEST(Selection, RefusesTwoTestsOfOneName) {
  auto binaries = binary_with({"", ""});
  binaries[0].listing.tests.push_back({"S", "t0", false, "other.cpp", 3});
  EXPECT_THAT([&] { select_tests(binaries, {}); },
              ThrowsMessage<UsageError>(HasSubstr("other.cpp:3")));
  EXPECT_THAT(select_tests(binaries, {.filter = "S.t1"}).tests, SizeIs(1));
}

TEST(Selection, AnEntryCoversASuiteWithDotsInItsName) {
  const Selection selection{.entries = {{"S.x"}}};
  EXPECT_FALSE(selection.no_entry_covers("S.x.test"));
  EXPECT_TRUE(selection.no_entry_covers("S.y.test"));
}

}  // namespace
}  // namespace muster
