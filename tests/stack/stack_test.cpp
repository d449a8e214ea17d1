// The worked example of docs/alignment.md: do layers 5 to 7, run alone, behave as they do in a
// stack of 8? align.sh profiles these tests and gives the answer.

#include "tests/stack/stack.hpp"

#include <algorithm>
#include <functional>
#include <memory>

#include "kernels/hopper/host.hpp"

namespace stack {
namespace {

const std::vector<int> all_layers = {0, 1, 2, 3, 4, 5, 6, 7};
const std::vector<int> last_three = {5, 6, 7};
constexpr double real_skew = 4;  // as in a trained model, a few experts get most of the tokens
constexpr double no_skew = 1e-3;

class Layers : public muster::GpuTest {
 protected:
  void SetUp() override {
    if (!kernels::hopper::is_current_device()) GTEST_SKIP() << "needs compute capability 9.0";
    if (shape.experts % muster::world().size() != 0)
      GTEST_SKIP() << "needs a power of two of ranks";
  }

  static void iterate(Stack& stack, int count, const std::function<void()>& forward) {
    std::vector<Buffer<__nv_bfloat16>> inputs(count);
    for (auto& input : inputs)
      input = muster::random_buffer<__nv_bfloat16>(elements, muster::normal());
    for (const auto& input : inputs) {
      const NvtxRange range("iteration");
      stack.feed(input);
      forward();
    }
    stack.finish();
    expect_sound(stack);
  }

  static void iterate_in_graph(Stack& stack) {
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t made = nullptr;
    MUSTER_CUDA_CHECK(cudaStreamBeginCapture(muster::stream(), cudaStreamCaptureModeThreadLocal));
    stack.forward(muster::stream());
    MUSTER_CUDA_CHECK(cudaStreamEndCapture(muster::stream(), &captured));
    const std::shared_ptr<CUgraph_st> graph(captured, cudaGraphDestroy);
    MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&made, graph.get(), 0));
    const std::shared_ptr<CUgraphExec_st> replay(made, cudaGraphExecDestroy);
    iterate(stack, iterations,
            [&] { MUSTER_CUDA_CHECK(cudaGraphLaunch(replay.get(), muster::stream())); });
  }

  /// The output is normalised, and the experts got the tokens that the routing, replayed or not,
  /// sent them. The kernels' own suites check their arithmetic.
  static void expect_sound(const Stack& stack) {
    double squares = 0;
    for (const float value : stack.x.to_host()) squares += value * value;
    EXPECT_NEAR(squares / elements, 1, 0.01);

    std::vector<std::int32_t> counts(stack.expert_counts.size());
    const std::size_t first = muster::world().rank() * counts.size();
    for (const auto& routing : muster::world().all_gather(stack.experts.to_host())) {
      for (std::size_t i = 0; i < counts.size(); ++i)
        counts[i] += std::count(routing.begin(), routing.end(), first + i);
    }
    EXPECT_THAT(stack.expert_counts, muster::IsExactly(counts));
  }

  static void in_graph(const std::vector<int>& layers, double skew) {
    Stack stack(layers, skew);
    iterate_in_graph(stack);
  }

  static void eagerly() {
    Stack stack(all_layers, real_skew);
    iterate(stack, 2, [&] { stack.forward(muster::stream()); });
  }
};

// The experts read their peers' memory. peer_access() asks for two ranks or more, so the same
// tests have a second name for one.
class LayersOnOneRank : public Layers {};
MUSTER_NEEDS_MATCHING("Layers*").min_compute(9, 0).min_memory_gib(16);
MUSTER_NEEDS(Layers).peer_access().max_ranks(8);
MUSTER_NEEDS(LayersOnOneRank).max_ranks(1);

TEST_F(Layers, AllInGraph) { in_graph(all_layers, real_skew); }
TEST_F(LayersOnOneRank, AllInGraph) { in_graph(all_layers, real_skew); }

TEST_F(Layers, AllEagerly) { eagerly(); }
TEST_F(LayersOnOneRank, AllEagerly) { eagerly(); }

// Like most microbenchmarks it routes evenly, unless --replay gives it the model's routing.
TEST_F(Layers, LastThreeAlone) { in_graph(last_three, no_skew); }
TEST_F(LayersOnOneRank, LastThreeAlone) { in_graph(last_three, no_skew); }

// Another model, whose routing is the wrong one to replay.
TEST_F(Layers, AllRoutedEvenly) { in_graph(all_layers, no_skew); }
TEST_F(LayersOnOneRank, AllRoutedEvenly) { in_graph(all_layers, no_skew); }

}  // namespace
}  // namespace stack
