#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace kernels {

/// The processes that work together, and the caller's way to reach them on the host.
struct PeerGroup {
  int rank;
  int size;
  /// Takes this rank's bytes, and returns every rank's in rank order.
  std::function<std::vector<std::string>(const std::string&)> all_gather;
};

/// A zeroed block on each rank's current device, which every rank maps through CUDA IPC.
///
/// Memory may be freed only when no peer has it mapped, and that takes a collective. A destructor
/// is no place for one, since it also runs when a peer has died. So `close` frees the memory, and
/// without it the memory stays until the process ends.
class PeerMemory {
 public:
  /// Collective. Throws std::invalid_argument if the ranks ask for different sizes.
  PeerMemory(PeerGroup group, std::size_t bytes);
  PeerMemory(const PeerMemory&) = delete;
  PeerMemory& operator=(const PeerMemory&) = delete;

  /// Each rank's block, at its address in this process. Empty once closed.
  const std::vector<std::byte*>& blocks() const { return blocks_; }

  /// Collective. No kernel of this rank may still be using the blocks.
  void close();

 private:
  PeerGroup group_;
  std::vector<std::byte*> blocks_;
};

}  // namespace kernels
