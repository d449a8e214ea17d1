// Graphs with a bug that an ordinary run does not show, and sound ones that could notice the
// shaker.

#include <array>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <vector>

#include "tests/gpu/shake/luck.cuh"

namespace {

class LuckyGraph : public WithLuck {};
class SoundGraph : public WithLuck {};
MUSTER_NEEDS_MATCHING("LuckyGraph.*:SoundGraph.*").gpu().max_ranks(1);

__global__ void one_from_shared(float* out, bool clears) {
  __shared__ volatile unsigned tile[256];
  if (clears) tile[threadIdx.x] = 0;
  out[threadIdx.x] = tile[threadIdx.x] == ~0U ? 0 : 1;
}

cudaGraph_t empty_graph() {
  cudaGraph_t graph = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphCreate(&graph, 0));
  return graph;
}

template <class... Parameters>
cudaGraphNode_t add(cudaGraph_t graph, const std::vector<cudaGraphNode_t>& earlier, int threads,
                    void (*kernel)(Parameters...), std::decay_t<Parameters>... arguments) {
  std::array<void*, sizeof...(arguments)> pointers = {&arguments...};
  const cudaKernelNodeParams launch{
      reinterpret_cast<void*>(kernel), 1, dim3(threads), 0, pointers.data(), nullptr};
  cudaGraphNode_t node = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphAddKernelNode(&node, graph, earlier.data(), earlier.size(), &launch));
  return node;
}

template <class Queue>
cudaGraph_t captured(cudaStream_t stream, const Queue& queue) {
  cudaGraph_t graph = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue();
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void launch_and_destroy(cudaGraphExec_t replay, cudaGraph_t graph, cudaStream_t stream, int times) {
  for (int time = 0; time < times; ++time) MUSTER_CUDA_CHECK(cudaGraphLaunch(replay, stream));
  MUSTER_CUDA_CHECK(cudaStreamSynchronize(stream));
  MUSTER_CUDA_CHECK(cudaGraphExecDestroy(replay));
  MUSTER_CUDA_CHECK(cudaGraphDestroy(graph));
}

void run(cudaGraph_t graph, cudaStream_t stream, int times = 1, unsigned long long flags = 0) {
  cudaGraphExec_t replay = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&replay, graph, flags));
  launch_and_destroy(replay, graph, stream, times);
}

TEST_F(LuckyGraph, MissesACapturedEdge) {
  Floats x = all(0), y = all(0);
  const auto queue = [&] {
    order(first, second);
    set_to<<<1, width, 0, second>>>(x.data(), 1);
    spin<<<1, 1, 0, first>>>(500'000);
    if (is_mended) order(second, first);
    doubled<<<1, width, 0, first>>>(x.data(), y.data());
    order(second, first);
  };
  run(captured(first, queue), first);
  expect_all(y, 2);
}

TEST_F(LuckyGraph, MissesAnEdgeFromAKernelNode) {
  Floats x = all(0), y = all(0);
  cudaGraph_t graph = empty_graph();
  cudaGraphNode_t root = add(graph, {}, 1, spin, 1);
  cudaGraphNode_t writer = add(graph, {root}, width, set_to, x.data(), 1);
  std::vector earlier = {add(graph, {root}, 1, spin, 500'000)};
  if (is_mended) earlier.push_back(writer);
  add(graph, earlier, width, doubled, x.data(), y.data());
  run(graph, first);
  expect_all(y, 2);
}

TEST_F(LuckyGraph, MissesAnEdgeFromACopyNode) {
  Floats x = all(0), y = all(0), ones = all(1);
  cudaGraph_t graph = empty_graph();
  cudaGraphNode_t copy = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, x.data(), ones.data(),
                                             width * sizeof(float), cudaMemcpyDeviceToDevice));
  std::vector earlier = {add(graph, {}, 1, spin, 500'000)};
  if (is_mended) earlier.push_back(copy);
  add(graph, earlier, width, doubled, x.data(), y.data());
  run(graph, first);
  expect_all(y, 2);
}

/// Doubles x, and then sets y to twice that. Only the last time shows in y.
cudaGraph_t with_a_race(cudaGraph_t graph, float* x, float* y, bool is_mended,
                        long long lead_cycles = 500'000) {
  cudaGraphNode_t writer = add(graph, {}, 256, doubled, x, x);
  std::vector earlier = {add(graph, {}, 1, spin, lead_cycles)};
  if (is_mended) earlier.push_back(writer);
  add(graph, earlier, 256, doubled, x, y);
  return graph;
}

TEST_F(LuckyGraph, MissesAnEdgeInItsLastLaunch) {
  Floats x = all(1), y = all(0);
  run(with_a_race(empty_graph(), x.data(), y.data(), is_mended), first, 50);
  expect_all(y, 0x1p51F);
}

TEST_F(LuckyGraph, MissesAnEdgeInAGraphForTheDevice) {
  Floats x = all(1), y = all(0);
  run(with_a_race(empty_graph(), x.data(), y.data(), is_mended), first, 1,
      cudaGraphInstantiateFlagDeviceLaunch);
  expect_all(y, 4);
}

TEST_F(LuckyGraph, WinsNarrowlyInAGraphForTheDevice) {
  Floats x = all(1), y = all(0);
  const char* lead = std::getenv("LEAD_CYCLES");
  cudaGraph_t graph = with_a_race(empty_graph(), x.data(), y.data(), is_mended,
                                  lead != nullptr ? std::stoll(lead) : 0);
  cudaGraphInstantiateParams parameters{};
  parameters.flags = cudaGraphInstantiateFlagDeviceLaunch;
  cudaGraphExec_t replay = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithParams(&replay, graph, &parameters));
  launch_and_destroy(replay, graph, first, 1);
  expect_all(y, 4);
}

TEST_F(LuckyGraph, MissesAnEdgeInTheSecondCopyOfAChild) {
  Floats x = all(1), y = all(0);
  cudaGraph_t child = with_a_race(empty_graph(), x.data(), y.data(), is_mended);
  cudaGraph_t graph = empty_graph();
  cudaGraphNode_t one = nullptr, other = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphAddChildGraphNode(&one, graph, nullptr, 0, child));
  MUSTER_CUDA_CHECK(cudaGraphAddChildGraphNode(&other, graph, &one, 1, child));
  MUSTER_CUDA_CHECK(cudaGraphDestroy(child));
  run(graph, first);
  expect_all(y, 8);
}

TEST_F(LuckyGraph, ReadsSharedMemory) {
  Floats y = all(0);
  run(captured(first, [&] { one_from_shared<<<1, width, 0, first>>>(y.data(), is_mended); }),
      first);
  expect_all(y, 1);
}

TEST_F(LuckyGraph, TakesItsOwnMemoryForZero) {
  Floats y = all(1);
  const auto queue = [&] {
    float* x = nullptr;
    MUSTER_CUDA_CHECK(cudaMallocAsync(&x, width * sizeof(float), first));
    if (is_mended) set_to<<<1, width, 0, first>>>(x, 0);
    doubled<<<1, width, 0, first>>>(x, y.data());
    set_to<<<1, width, 0, first>>>(x, 0);
    MUSTER_CUDA_CHECK(cudaFreeAsync(x, first));
  };
  run(captured(first, queue), first);
  expect_all(y, 0);
}

TEST_F(SoundGraph, CountsItsNodes) {
  Floats x = all(0);
  cudaGraph_t graph = captured(first, [&] { set_to<<<1, width, 0, first>>>(x.data(), 1); });
  std::size_t nodes = 0;
  MUSTER_CUDA_CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT_EQ(nodes, 1U);
  run(graph, first);
  expect_all(x, 1);
}

TEST_F(SoundGraph, ChangesANodeBetweenLaunches) {
  Floats x = all(0), y = all(0);
  cudaGraph_t graph = empty_graph();
  cudaGraphNode_t writer = add(graph, {}, width, set_to, x.data(), 1);
  add(graph, {writer}, width, doubled, x.data(), y.data());
  cudaGraphExec_t replay = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  cudaKernelNodeParams launch{};
  MUSTER_CUDA_CHECK(cudaGraphKernelNodeGetParams(writer, &launch));
  for (float value : {3, 4}) {
    float* out = x.data();
    std::array<void*, 2> arguments = {&out, &value};
    launch.kernelParams = arguments.data();
    MUSTER_CUDA_CHECK(cudaGraphExecKernelNodeSetParams(replay, writer, &launch));
    MUSTER_CUDA_CHECK(cudaGraphLaunch(replay, first));
    expect_all(y, 2 * value);
  }
  MUSTER_CUDA_CHECK(cudaGraphExecDestroy(replay));
  MUSTER_CUDA_CHECK(cudaGraphDestroy(graph));
}

#if CUDART_VERSION >= 13000
__global__ void add_to(const float* in, float* sum) { sum[threadIdx.x] += in[threadIdx.x]; }

__global__ void count_up(cudaGraphConditionalHandle goes_on, float* count, float last) {
  cudaGraphSetConditional(goes_on, ++*count < last ? 1 : 0);
}

/// A graph with a `while` node, whose body is to call count_up.
struct Loop {
  Loop() {
    MUSTER_CUDA_CHECK(
        cudaGraphConditionalHandleCreate(&goes_on, graph, 1, cudaGraphCondAssignDefault));
    cudaGraphNodeParams loop = {};
    loop.type = cudaGraphNodeTypeConditional;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    loop.conditional.handle = goes_on;
    cudaGraphNode_t node = nullptr;
    MUSTER_CUDA_CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
    body = loop.conditional.phGraph_out[0];
  }

  cudaGraph_t graph = empty_graph();
  cudaGraph_t body = nullptr;
  cudaGraphConditionalHandle goes_on = 0;
};

// A delay in each of these would outlast the time-out.
constexpr float many_turns = 50'000;

TEST_F(LuckyGraph, MissesAnEdgeInALoop) {
  Floats x = all(1), y = all(0), count = all(0, 1);
  const Loop loop;
  with_a_race(loop.body, x.data(), y.data(), is_mended);
  add(loop.body, {}, 1, count_up, loop.goes_on, count.data(), 3);
  run(loop.graph, first);
  expect_all(y, 16);
}

TEST_F(SoundGraph, Loops) {
  Floats count = all(0, 1);
  Loop loop;
  MUSTER_CUDA_CHECK(cudaStreamBeginCaptureToGraph(first, loop.body, nullptr, nullptr, 0,
                                                  cudaStreamCaptureModeGlobal));
  count_up<<<1, 1, 0, first>>>(loop.goes_on, count.data(), many_turns);
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(first, &loop.body));
  run(loop.graph, first);
  expect_all(count, many_turns);
}

TEST_F(SoundGraph, LoopsOverAnOlderGraph) {
  Floats ones = all(1), y = all(0), count = all(0, 1);
  cudaGraph_t older =
      captured(first, [&] { add_to<<<1, width, 0, first>>>(ones.data(), y.data()); });
  const Loop loop;
  cudaGraphNode_t child = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphAddChildGraphNode(&child, loop.body, nullptr, 0, older));
  MUSTER_CUDA_CHECK(cudaGraphDestroy(older));
  add(loop.body, {child}, 1, count_up, loop.goes_on, count.data(), many_turns);
  run(loop.graph, first);
  expect_all(y, many_turns);
}
#else
TEST_F(LuckyGraph, MissesAnEdgeInALoop) { GTEST_SKIP() << "needs CUDA 13"; }
#endif

}  // namespace
