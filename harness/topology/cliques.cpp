#include "harness/topology/cliques.hpp"

#include <optional>
#include <utility>

#include "harness/topology/vertex_set.hpp"

namespace muster {
namespace {

constexpr int none = VertexSet::none;

// Two vertices without an edge are rivals: a clique holds at most one of them. The hard machines
// are switched fabrics with dead links, where the usual colouring bound is weak but the graph of
// rivals is sparse. So this is a branch-and-reduce search for an independent set of that graph.
class Search {
 public:
  explicit Search(const Adjacency& adjacency)
      : size_(static_cast<int>(adjacency.size())), rivals_(size_, VertexSet(size_)) {
    for (int a = 0; a < size_; ++a) {
      for (int b = 0; b < size_; ++b) {
        if (a == b || !adjacency[a][b]) rivals_[a].insert(b);
      }
    }
  }

  /// What may join a clique once `vertex` has.
  VertexSet beside(int vertex, const VertexSet& open) const { return open - rivals_[vertex]; }

  /// A largest clique within `open`, unless it has no more than `to_beat` vertices.
  std::optional<VertexSet> largest(VertexSet open, int to_beat) const {
    std::optional<VertexSet> best;
    VertexSet taken(size_);
    while (true) {
      reduce(open, taken);
      const int missing = to_beat - taken.size();
      if (upper_bound(open) <= missing) return best;
      if (open.first() == none) return taken;

      VertexSet part = first_component(open);
      if (part.size() < open.size()) {
        open -= part;
        if (part.size() > open.size()) std::swap(part, open);
        const auto within = largest(std::move(part), missing - upper_bound(open));
        if (!within) return best;
        taken |= *within;
        continue;
      }

      const int vertex = most_contested(open);
      if (auto with = largest(beside(vertex, open), missing - 1)) {
        with->insert(vertex);
        *with |= taken;
        to_beat = with->size();
        best = std::move(with);
      }
      open.erase(vertex);
    }
  }

 private:
  // Drops each rival of a vertex that rules out all that the vertex does, since a clique could swap
  // it for the vertex. A vertex that is left without rivals is taken.
  void reduce(VertexSet& open, VertexSet& taken) const {
    VertexSet near(size_);
    VertexSet no_better(size_);
    for (bool changed = true; changed;) {
      changed = false;
      for (int vertex = open.first(); vertex != none; vertex = open.next(vertex)) {
        near = rivals_[vertex];
        near &= open;
        near.erase(vertex);
        no_better = near;
        for (int rival = near.first(); rival != none; rival = near.next(rival)) {
          no_better &= rivals_[rival];
          if (no_better.first() == none) break;
        }
        if (no_better.first() != none) {
          open -= no_better;
          near -= no_better;
          changed = true;
        }
        if (near.first() == none) {
          taken.insert(vertex);
          open.erase(vertex);
        }
      }
    }
  }

  // Splits `open` greedily into sets of mutual rivals. Each gives a clique at most one vertex.
  int upper_bound(VertexSet open) const {
    int sets = 0;
    VertexSet fitting(size_);
    for (; open.first() != none; ++sets) {
      fitting = open;
      for (int vertex = fitting.first(); vertex != none; vertex = fitting.next(vertex)) {
        open.erase(vertex);
        fitting &= rivals_[vertex];
      }
    }
    return sets;
  }

  // No vertex outside the result is a rival of one inside, so the two sides are solved apart.
  VertexSet first_component(const VertexSet& open) const {
    VertexSet reached(size_);
    VertexSet pending(size_);
    for (int vertex = open.first(); vertex != none; vertex = pending.first()) {
      reached.insert(vertex);
      pending |= rivals_[vertex];
      pending &= open;
      pending -= reached;
    }
    return reached;
  }

  int most_contested(const VertexSet& open) const {
    int chosen = none;
    int most = 0;
    for (int vertex = open.first(); vertex != none; vertex = open.next(vertex)) {
      const int count = open.count_shared(rivals_[vertex]);
      if (count > most) {
        chosen = vertex;
        most = count;
      }
    }
    return chosen;
  }

  int size_;
  std::vector<VertexSet> rivals_;  ///< each holds the vertex itself too
};

}  // namespace

std::vector<int> largest_clique(const Adjacency& adjacency) {
  const int size = static_cast<int>(adjacency.size());
  const Search search(adjacency);
  VertexSet open(size);
  for (int vertex = 0; vertex < size; ++vertex) open.insert(vertex);

  // Going upwards, keep each vertex that some largest clique shares with those kept so far.
  // `witness` is the rest of one such clique, and saves the search for its own members.
  VertexSet witness = search.largest(open, -1).value();
  const int largest = witness.size();
  std::vector<int> clique;
  for (int vertex = open.first(); vertex != none; vertex = open.next(vertex)) {
    VertexSet rest = search.beside(vertex, open);
    if (!witness.contains(vertex)) {
      const int needed_after = largest - static_cast<int>(clique.size()) - 1;
      auto other = search.largest(rest, needed_after - 1);
      if (!other) {
        open.erase(vertex);
        continue;
      }
      witness = std::move(*other);
    }
    clique.push_back(vertex);
    open = std::move(rest);
  }
  return clique;
}

}  // namespace muster
