#pragma once

// Machines in which the largest linked group is hard to find. Each is a full mesh less some links.

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "harness/topology/cliques.hpp"

namespace muster::graphs {

/// `is_dead` is asked once for each pair, the lower vertex first.
template <typename IsDead>
Adjacency mesh_without(int size, IsDead is_dead) {
  Adjacency graph(size, std::vector<bool>(size));
  for (int a = 0; a < size; ++a) {
    for (int b = a + 1; b < size; ++b) graph[a][b] = graph[b][a] = !is_dead(a, b);
  }
  return graph;
}

inline Adjacency random_links(int size, double density, std::mt19937& random) {
  std::bernoulli_distribution alive(density);
  return mesh_without(size, [&](int, int) { return !alive(random); });
}

inline Adjacency shuffled(const Adjacency& graph, std::mt19937& random) {
  std::vector<int> place(graph.size());
  std::iota(place.begin(), place.end(), 0);
  std::shuffle(place.begin(), place.end(), random);
  return mesh_without(static_cast<int>(graph.size()),
                      [&](int a, int b) { return !graph[place[a]][place[b]]; });
}

/// The dead links form as many disjoint cycles as fit. A length of 2 gives a matching.
inline Adjacency dead_cycles(int size, int length) {
  return mesh_without(size, [=](int a, int b) {
    return b < size / length * length && a / length == b / length &&
           (b - a == 1 || b - a == length - 1);
  });
}

/// On a ring, links over these distances are dead.
inline Adjacency dead_circulant(int size, const std::vector<int>& distances) {
  return mesh_without(size, [&](int a, int b) {
    return std::count(distances.begin(), distances.end(), std::min(b - a, size - b + a)) > 0;
  });
}

/// Links between neighbours in a grid with these sides are dead. Wrapped, it is a torus.
inline Adjacency dead_grid(const std::vector<int>& sides, bool wrapped) {
  const int size = std::accumulate(sides.begin(), sides.end(), 1, std::multiplies<>());
  return mesh_without(size, [&](int a, int b) {
    int steps = 0;
    for (const int side : sides) {
      const int apart = std::abs(a % side - b % side);
      steps += wrapped ? std::min(apart, side - apart) : apart;
      a /= side;
      b /= side;
    }
    return steps == 1;
  });
}

/// Words of this length, linked where they differ in `distance` bits or more.
inline Adjacency hamming(int bits, int distance) {
  return mesh_without(1 << bits, [=](int a, int b) {
    return std::popcount(static_cast<unsigned>(a ^ b)) < distance;
  });
}

/// The same for the words with `weight` ones.
inline Adjacency johnson(int bits, int weight, int distance) {
  std::vector<unsigned> words;
  for (unsigned word = 0; word < 1U << bits; ++word) {
    if (std::popcount(word) == weight) words.push_back(word);
  }
  return mesh_without(static_cast<int>(words.size()),
                      [&](int a, int b) { return std::popcount(words[a] ^ words[b]) < distance; });
}

/// Every vertex has `degree` dead links, at random. `size` is even. With `no_triangles`, few of the
/// dead links form a triangle, which is what weakens a colouring bound most.
inline Adjacency dead_regular(int size, int degree, bool no_triangles, std::mt19937& random) {
  std::vector<int> distances(degree / 2);
  std::iota(distances.begin(), distances.end(), 1);
  if (degree % 2 == 1) distances.push_back(size / 2);
  Adjacency graph = dead_circulant(size, distances);
  std::vector<std::pair<int, int>> dead;
  for (int a = 0; a < size; ++a) {
    for (int b = 0; b < a; ++b) {
      if (!graph[a][b]) dead.emplace_back(a, b);
    }
  }
  const auto may_die = [&](int a, int b) {
    for (int c = 0; no_triangles && c < size; ++c) {
      if (!graph[a][c] && !graph[b][c]) return false;
    }
    return static_cast<bool>(graph[a][b]);
  };
  // Swapping the ends of two dead links keeps every degree.
  for (std::size_t swaps = 0; swaps < 50 * dead.size(); ++swaps) {
    auto& [a, b] = dead[random() % dead.size()];
    auto& [c, d] = dead[random() % dead.size()];
    std::swap(a, b);
    if (!may_die(a, d) || !may_die(c, b)) continue;
    graph[a][b] = graph[b][a] = graph[c][d] = graph[d][c] = true;
    graph[a][d] = graph[d][a] = graph[c][b] = graph[b][c] = false;
    std::swap(b, d);
  }
  return graph;
}

}  // namespace muster::graphs
