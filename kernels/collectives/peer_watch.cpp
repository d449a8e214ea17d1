#include "kernels/collectives/peer_watch.hpp"

#include <algorithm>
#include <atomic>
#include <new>
#include <stdexcept>
#include <utility>

#include "kernels/cuda_check.hpp"

namespace kernels {

PeerWatch::PeerWatch(std::string operation, std::chrono::milliseconds timeout)
    : operation_(std::move(operation)), timeout_(timeout) {
  void* status = nullptr;
  check_cuda(cudaHostAlloc(&status, sizeof(PeerStatus), cudaHostAllocMapped), "cudaHostAlloc");
  status_ = new (status) PeerStatus{};
}

PeerPatience PeerWatch::patience() const {
  if (status_ == nullptr) throw std::logic_error(operation_ + " is closed");
  check();
  // More would not fit in nanoseconds.
  const std::chrono::nanoseconds timeout =
      std::min<std::chrono::milliseconds>(timeout_, std::chrono::years(200));
  return {status_, static_cast<std::uint64_t>(timeout.count())};
}

void PeerWatch::abort() {
  const std::lock_guard lock(closing_);
  if (status_ != nullptr) std::atomic_ref(status_->abort).store(1);
}

void PeerWatch::check() const {
  const std::uint32_t missing = std::atomic_ref(latest().missing_peer).load();
  if (missing == 0) return;
  const std::string how = std::atomic_ref(latest().timed_out).load() != 0
                              ? " timed out after " + std::to_string(timeout_.count()) + " ms"
                              : " was aborted";
  throw std::runtime_error(operation_ + how + ", waiting for rank " + std::to_string(missing - 1));
}

std::uint32_t PeerWatch::take_refused() { return std::atomic_ref(latest().refused).exchange(0); }

void PeerWatch::close() {
  if (status_ == nullptr) return;
  abort();
  check_cuda(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  const std::lock_guard lock(closing_);
  at_close_ = *status_;
  check_cuda(cudaFreeHost(std::exchange(status_, nullptr)), "cudaFreeHost");
}

}  // namespace kernels
