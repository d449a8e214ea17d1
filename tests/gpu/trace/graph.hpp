#pragma once

#include <functional>
#include <memory>

#include <muster/device.hpp>

/// What `queue` puts on muster::stream(), as a callable that launches it.
inline std::function<void()> graph_of(const std::function<void()>& queue) {
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t made = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamBeginCapture(muster::stream(), cudaStreamCaptureModeThreadLocal));
  queue();
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(muster::stream(), &captured));
  const std::shared_ptr<CUgraph_st> graph(captured, cudaGraphDestroy);
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&made, graph.get(), 0));
  return [replay = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
    MUSTER_CUDA_CHECK(cudaGraphLaunch(replay.get(), muster::stream()));
  };
}
