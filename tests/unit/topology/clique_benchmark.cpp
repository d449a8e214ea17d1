// Times largest_clique on the hardest known families of up to 72 vertices, each graph as built and
// renumbered, and prints the slowest of each family. The times are CPU times.
//
//   clique_benchmark [graphs per random family, default 10]

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

#include "tests/unit/topology/graphs.hpp"

namespace {

using muster::Adjacency;
namespace graphs = muster::graphs;

constexpr int size = 72;

class Benchmark {
 public:
  explicit Benchmark(int samples) : samples_(samples) {}

  void fixed(const std::string& name, const Adjacency& graph) {
    family(name, [&](std::mt19937&) { return graph; });
  }

  template <typename Make>
  void family(const std::string& name, Make make) {
    double slowest = 0;
    for (int i = 0; i < samples_; ++i) {
      const Adjacency graph = make(random_);
      slowest = std::max({slowest, time(graph), time(graphs::shuffled(graph, random_))});
    }
    std::printf("%9.2f ms  %s\n", slowest, name.c_str());
    slowest_ = std::max(slowest_, slowest);
  }

  void summarise() const { std::printf("%9.2f ms  slowest of %d graphs\n", slowest_, timed_); }

 private:
  double time(const Adjacency& graph) {
    ++timed_;
    const std::clock_t start = std::clock();
    muster::largest_clique(graph);
    return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }

  int samples_;
  int timed_ = 0;
  double slowest_ = 0;
  std::mt19937 random_{1};
};

}  // namespace

int main(int argc, char** argv) {
  using std::to_string;
  Benchmark benchmark(argc > 1 ? std::stoi(argv[1]) : 10);
  for (const int percent : {10, 30, 50, 60, 70, 75, 80, 85, 88, 90, 92, 95, 97, 99}) {
    benchmark.family(to_string(percent) + "% of links alive", [&](std::mt19937& random) {
      return graphs::random_links(size, percent / 100.0, random);
    });
  }
  for (const int length : {2, 3, 5, 7, 9, 71}) {
    benchmark.fixed("dead cycles of " + to_string(length), graphs::dead_cycles(size, length));
  }
  for (const int degree : {3, 4, 5, 6, 7, 8, 10, 12, 16}) {
    for (const bool no_triangles : {false, true}) {
      benchmark.family(
          to_string(degree) + " dead links each" + (no_triangles ? ", few triangles" : ""),
          [&](std::mt19937& random) {
            return graphs::dead_regular(size, degree, no_triangles, random);
          });
    }
  }
  for (const int count : {2, 3, 4, 5, 6, 8}) {
    benchmark.family("dead circulant of " + to_string(count), [&](std::mt19937& random) {
      std::vector<int> distances(count);
      for (int& distance : distances) distance = 1 + static_cast<int>(random() % (size / 2));
      return graphs::dead_circulant(size - static_cast<int>(random() % 2), distances);
    });
  }
  for (const std::vector<int>& sides :
       {std::vector{8, 9}, {7, 9}, {5, 14}, {3, 4, 6}, {2, 5, 7}, {2, 2, 2, 3, 3}, {2, 2, 2, 9}}) {
    std::string name;
    for (const int side : sides) name += " " + to_string(side);
    benchmark.fixed("dead grid" + name, graphs::dead_grid(sides, false));
    benchmark.fixed("dead torus" + name, graphs::dead_grid(sides, true));
  }
  for (const int distance : {2, 3, 4}) {
    benchmark.fixed("Hamming 6, " + to_string(distance), graphs::hamming(6, distance));
  }
  benchmark.fixed("Johnson 8, 4, 4", graphs::johnson(8, 4, 4));
  benchmark.fixed("Johnson 8, 3, 4", graphs::johnson(8, 3, 4));
  benchmark.fixed("Johnson 12, 2, 4", graphs::johnson(12, 2, 4));
  benchmark.summarise();
}
