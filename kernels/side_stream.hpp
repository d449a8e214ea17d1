#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "kernels/cuda_check.hpp"

namespace kernels {

/// A stream beside the caller's. It has the highest priority, so that a collective's
/// few blocks need not queue behind a GEMM's many.
class SideStream {
 public:
  SideStream() {
    int lowest = 0;
    int highest = 0;
    check_cuda(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "asking for priorities");
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest),
               "making a stream");
    stream_.reset(stream);
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
    event_.reset(event);
  }

  cudaStream_t get() const { return stream_.get(); }

  /// What is queued on `later` from now on waits for all that `earlier` has so far. One event
  /// serves every call, since a wait refers to the record that came just before it.
  void order(cudaStream_t earlier, cudaStream_t later) const {
    if (earlier == later) return;
    check_cuda(cudaEventRecord(event_.get(), earlier), "cudaEventRecord");
    check_cuda(cudaStreamWaitEvent(later, event_.get()), "cudaStreamWaitEvent");
  }

 private:
  struct Destroy {
    void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
    void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  };

  std::unique_ptr<CUstream_st, Destroy> stream_;
  std::unique_ptr<CUevent_st, Destroy> event_;
};

}  // namespace kernels
