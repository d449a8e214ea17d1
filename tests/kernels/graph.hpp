#pragma once

#include <memory>

#include <muster/device.hpp>

using Graph = std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)>;

/// A graph of what `work` queues on muster::stream().
template <class Work>
Graph capture(Work work) {
  cudaGraph_t recorded = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamBeginCapture(muster::stream(), cudaStreamCaptureModeThreadLocal));
  work();
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(muster::stream(), &recorded));
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(recorded, cudaGraphDestroy);
  cudaGraphExec_t graph = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&graph, recorded, 0));
  return {graph, cudaGraphExecDestroy};
}
