#pragma once

// How the host and a kernel tell each other that a wait for a peer is over.

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace kernels {

inline constexpr int max_peers = 64;

/// In pinned host memory, where the host can read and write it while a kernel runs.
struct PeerStatus {
  std::uint32_t abort;
  std::uint32_t missing_peer;  ///< 1 + the rank that a kernel gave up on, or 0
  std::uint32_t timed_out;     ///< 1 if it gave up for lack of time, rather than on an abort
  std::uint32_t refused;       ///< 1 + the index of an input that a kernel could not take, or 0
};

/// What a kernel needs in order to give up.
struct PeerPatience {
  PeerStatus* status;
  std::uint64_t timeout_ns;
};

/// The host's side. Like PeerMemory, it frees nothing unless it is closed.
class PeerWatch {
 public:
  /// `operation` names the kernel in errors.
  PeerWatch(std::string operation, std::chrono::milliseconds timeout);
  ~PeerWatch() { abort(); }
  PeerWatch(const PeerWatch&) = delete;
  PeerWatch& operator=(const PeerWatch&) = delete;

  /// For the next launch. Throws as `check` does, and std::logic_error once closed.
  PeerPatience patience() const;

  /// Ends every wait for a peer, now and from now on. Any thread may call it.
  void abort();

  /// Throws std::runtime_error if a kernel has given up on a peer.
  void check() const;

  /// Reads and clears PeerStatus::refused.
  std::uint32_t take_refused();

  /// Aborts what is still running, waits for the device, and frees the status. What it said can
  /// still be had from `check` and `take_refused`.
  void close();

 private:
  PeerStatus& latest() const { return status_ != nullptr ? *status_ : at_close_; }

  std::string operation_;
  std::chrono::milliseconds timeout_;
  std::mutex closing_;  ///< keeps `abort` off a status that is being freed
  PeerStatus* status_ = nullptr;
  mutable PeerStatus at_close_{};
};

}  // namespace kernels
