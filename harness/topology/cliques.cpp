#include "harness/topology/cliques.hpp"

#include <boost/dynamic_bitset.hpp>
#include <cstddef>
#include <optional>
#include <utility>

namespace muster {
namespace {

using Vertex = std::size_t;
using VertexSet = boost::dynamic_bitset<>;
constexpr Vertex none = VertexSet::npos;

int count_of(const VertexSet& set) { return static_cast<int>(set.count()); }

// Two vertices without an edge are rivals: a clique holds at most one of them. The hard machines
// are switched fabrics with dead links, where the usual colouring bound is weak but the graph of
// rivals is sparse. So this is a branch-and-reduce search for an independent set of that graph.
class Search {
 public:
  explicit Search(const Adjacency& adjacency)
      : size_(adjacency.size()), rivals_(size_, VertexSet(size_)) {
    for (Vertex a = 0; a < size_; ++a) {
      for (Vertex b = 0; b < size_; ++b) {
        if (a == b || !adjacency[a][b]) rivals_[a].set(b);
      }
    }
  }

  /// The vertices of `open` that can join a clique which holds `vertex`.
  VertexSet compatible_with(Vertex vertex, const VertexSet& open) const {
    return open - rivals_[vertex];
  }

  /// A largest clique within `open`, unless it has no more than `to_beat` vertices.
  std::optional<VertexSet> largest(VertexSet open, int to_beat) const {
    std::optional<VertexSet> best;
    VertexSet taken(size_);
    while (true) {
      reduce(open, taken);
      const int missing = to_beat - count_of(taken);
      if (upper_bound(open) <= missing) return best;
      if (open.none()) return taken;

      VertexSet part = first_component(open);
      if (count_of(part) < count_of(open)) {
        open -= part;
        if (count_of(part) > count_of(open)) std::swap(part, open);
        const auto within = largest(std::move(part), missing - upper_bound(open));
        if (!within) return best;
        taken |= *within;
        continue;
      }

      const Vertex vertex = with_most_rivals(open);
      if (auto with = largest(compatible_with(vertex, open), missing - 1)) {
        with->set(vertex);
        *with |= taken;
        to_beat = count_of(*with);
        best = std::move(with);
      }
      open.reset(vertex);
    }
  }

 private:
  // A rival of a vertex is dominated if it excludes everything that the vertex excludes: a clique
  // could swap it for the vertex. Drops those, and takes each vertex that is left without rivals.
  void reduce(VertexSet& open, VertexSet& taken) const {
    VertexSet near(size_);
    VertexSet dominated(size_);
    for (bool changed = true; changed;) {
      changed = false;
      for (Vertex vertex = open.find_first(); vertex != none; vertex = open.find_next(vertex)) {
        near = rivals_[vertex];
        near &= open;
        near.reset(vertex);
        dominated = near;
        for (Vertex rival = near.find_first(); rival != none; rival = near.find_next(rival)) {
          dominated &= rivals_[rival];
          if (dominated.none()) break;
        }
        if (dominated.any()) {
          open -= dominated;
          near -= dominated;
          changed = true;
        }
        if (near.none()) {
          taken.set(vertex);
          open.reset(vertex);
        }
      }
    }
  }

  // Splits `open` greedily into sets of mutual rivals. Each gives a clique at most one vertex.
  int upper_bound(VertexSet open) const {
    int sets = 0;
    VertexSet fitting(size_);
    for (; open.any(); ++sets) {
      fitting = open;
      for (Vertex vertex = fitting.find_first(); vertex != none;
           vertex = fitting.find_next(vertex)) {
        open.reset(vertex);
        fitting &= rivals_[vertex];
      }
    }
    return sets;
  }

  // No vertex outside the result is a rival of one inside, so the two sides are solved apart.
  VertexSet first_component(const VertexSet& open) const {
    VertexSet reached(size_);
    VertexSet pending(size_);
    for (Vertex vertex = open.find_first(); vertex != none; vertex = pending.find_first()) {
      reached.set(vertex);
      pending |= rivals_[vertex];
      pending &= open;
      pending -= reached;
    }
    return reached;
  }

  Vertex with_most_rivals(const VertexSet& open) const {
    Vertex chosen = none;
    int most = 0;
    VertexSet near(size_);
    for (Vertex vertex = open.find_first(); vertex != none; vertex = open.find_next(vertex)) {
      near = rivals_[vertex];
      const int count = count_of(near &= open);
      if (count > most) {
        chosen = vertex;
        most = count;
      }
    }
    return chosen;
  }

  std::size_t size_;
  std::vector<VertexSet> rivals_;  ///< each holds the vertex itself too
};

}  // namespace

std::vector<int> largest_clique(const Adjacency& adjacency) {
  const Search search(adjacency);
  VertexSet open(adjacency.size());
  open.set();

  // Going upwards, keep each vertex that some largest clique shares with those kept so far.
  // `known` is the rest of one such clique, and saves the search for its own members.
  VertexSet known = search.largest(open, -1).value();
  const int largest = count_of(known);
  std::vector<int> clique;
  for (Vertex vertex = open.find_first(); vertex != none; vertex = open.find_next(vertex)) {
    VertexSet rest = search.compatible_with(vertex, open);
    if (!known.test(vertex)) {
      const int needed_after = largest - static_cast<int>(clique.size()) - 1;
      auto other = search.largest(rest, needed_after - 1);
      if (!other) {
        open.reset(vertex);
        continue;
      }
      known = std::move(*other);
    }
    clique.push_back(static_cast<int>(vertex));
    open = std::move(rest);
  }
  return clique;
}

}  // namespace muster
