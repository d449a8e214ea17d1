#include "harness/topology/cliques.hpp"

#include <gtest/gtest.h>

#include "tests/unit/topology/graphs.hpp"

namespace muster {
namespace {

using Clique = std::vector<int>;

// Visits every clique in lexicographic order, so the first of the largest stays.
void visit_all(const Adjacency& graph, Clique& clique, Clique& best) {
  if (clique.size() > best.size()) best = clique;
  for (int next = clique.empty() ? 0 : clique.back() + 1; next < std::ssize(graph); ++next) {
    if (!std::all_of(clique.begin(), clique.end(), [&](int v) { return graph[v][next]; })) continue;
    clique.push_back(next);
    visit_all(graph, clique, best);
    clique.pop_back();
  }
}

void expect_as_brute_force(const Adjacency& graph) {
  Clique clique;
  Clique best;
  visit_all(graph, clique, best);
  EXPECT_EQ(largest_clique(graph), best);
}

void expect_size(const Adjacency& built, std::size_t size) {
  std::mt19937 random(size);
  for (const Adjacency& graph : {built, graphs::shuffled(built, random)}) {
    const Clique clique = largest_clique(graph);
    EXPECT_EQ(clique.size(), size);
    EXPECT_TRUE(std::is_sorted(clique.begin(), clique.end()));
    for (std::size_t a = 0; a < clique.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) ASSERT_TRUE(graph[clique[a]][clique[b]]);
    }
  }
}

TEST(LargestClique, HandlesGraphsWithoutEdges) {
  EXPECT_EQ(largest_clique({}), Clique{});
  EXPECT_EQ(largest_clique({{false, false}, {false, false}}), Clique{0});
  EXPECT_EQ(largest_clique({{false, false}, {false, true}}), Clique{0});
}

TEST(LargestClique, TakesTheFirstFaceOfACubeMesh) {
  const auto is_dead = [](int a, int b) { return a / 4 != b / 4 && b - a != 4; };
  EXPECT_EQ(largest_clique(graphs::mesh_without(8, is_dead)), (Clique{0, 1, 2, 3}));
}

TEST(LargestClique, AgreesWithBruteForceOnEveryGraphOfFive) {
  for (unsigned edges = 0; edges < 1U << 10; ++edges) {
    int edge = 0;
    expect_as_brute_force(graphs::mesh_without(5, [&](int, int) { return edges >> edge++ & 1; }));
  }
}

TEST(LargestClique, AgreesWithBruteForceOnRandomGraphs) {
  std::mt19937 random(1);
  for (int i = 0; i < 600; ++i) {
    expect_as_brute_force(graphs::random_links(6 + i % 11, 0.2 + 0.1 * (i % 8), random));
  }
  for (int i = 0; i < 30; ++i) {
    expect_as_brute_force(graphs::dead_regular(24, 3 + i % 5, i % 2 == 0, random));
  }
  for (const int size : {63, 64, 65, 72, 128, 129}) {
    expect_as_brute_force(graphs::random_links(size, 0.3, random));
  }
}

TEST(LargestClique, AgreesWithBruteForceWhereFaultsFormIslands) {
  std::mt19937 random(2);
  for (int i = 0; i < 60; ++i) {
    const Adjacency faults = graphs::dead_regular(8, 3, true, random);
    const Adjacency graph = graphs::mesh_without(18, [&](int a, int b) {
      if (b >= 16) return random() % 3 == 0;
      return a / 8 == b / 8 && !faults[a % 8][b % 8];
    });
    expect_as_brute_force(graphs::shuffled(graph, random));
  }
}

TEST(LargestClique, TakesHalfOfEachDeadCycleRoundedDown) {
  for (const int size : {72, 200}) {
    for (const int length : {2, 3, 5, 7, 71}) {
      SCOPED_TRACE(length);
      expect_size(graphs::dead_cycles(size, length), size / length * (length / 2) + size % length);
    }
  }
}

TEST(LargestClique, SolvesDeadGridsAndRings) {
  expect_size(graphs::dead_grid({8, 9}, false), 36);
  expect_size(graphs::dead_grid({3, 4, 6}, false), 36);
  expect_size(graphs::dead_grid({8, 9}, true), 32);     // four from each ring of nine
  expect_size(graphs::dead_grid({3, 4, 6}, true), 24);  // one from each ring of three
  expect_size(graphs::dead_circulant(71, {1, 2, 3}), 71 / 4);
}

TEST(LargestClique, FindsTheLargestCodes) {
  expect_size(graphs::hamming(6, 2), 32);
  expect_size(graphs::hamming(6, 3), 8);
  expect_size(graphs::hamming(6, 4), 4);
  expect_size(graphs::johnson(8, 4, 4), 14);
  expect_size(graphs::johnson(12, 2, 4), 6);
}

TEST(LargestClique, TakesTheFirstOfEqualDomains) {
  Clique first(72);
  std::iota(first.begin(), first.end(), 0);
  const auto is_dead = [](int a, int b) { return a / 72 != b / 72; };
  EXPECT_EQ(largest_clique(graphs::mesh_without(576, is_dead)), first);
}

}  // namespace
}  // namespace muster
