#include "kernels/collectives/peer_memory.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "kernels/cuda_check.hpp"

namespace kernels {
namespace {

struct Offer {
  std::size_t rank;
  std::size_t bytes;
  cudaIpcMemHandle_t handle;
};

std::byte* allocate_zeroed(std::size_t bytes) {
  // A handle exposes whole 2 MiB pages, which small allocations share with their neighbours.
  constexpr std::size_t page = std::size_t{2} << 20;
  void* block = nullptr;
  check_cuda(cudaMalloc(&block, (bytes + page - 1) / page * page), "cudaMalloc");
  check_cuda(cudaMemset(block, 0, bytes), "cudaMemset");
  // A peer may write as soon as it has the handle, and the zeros must not land on top of that.
  check_cuda(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
  return static_cast<std::byte*>(block);
}

std::vector<Offer> exchange(const PeerGroup& group, const Offer& own) {
  const auto replies = group.all_gather({reinterpret_cast<const char*>(&own), sizeof own});
  std::vector<Offer> offers(group.size);
  for (std::size_t rank = 0; rank < offers.size(); ++rank) {
    const bool whole = rank < replies.size() && replies[rank].size() == sizeof(Offer);
    if (whole) std::memcpy(&offers[rank], replies[rank].data(), sizeof(Offer));
    if (!whole || offers[rank].rank != rank) {
      throw std::runtime_error("no memory handle came from rank " + std::to_string(rank));
    }
    if (offers[rank].bytes != own.bytes) {
      throw std::invalid_argument(
          "rank " + std::to_string(rank) + " asks for " + std::to_string(offers[rank].bytes) +
          " bytes of peer memory, and this rank for " + std::to_string(own.bytes));
    }
  }
  return offers;
}

std::byte* map(const Offer& offer) {
  void* block = nullptr;
  check_cuda(cudaIpcOpenMemHandle(&block, offer.handle, cudaIpcMemLazyEnablePeerAccess),
             "cudaIpcOpenMemHandle");
  return static_cast<std::byte*>(block);
}

/// True only on word from every rank. An exchange that was cut short proves nothing.
bool all_have_unmapped(const PeerGroup& group) {
  const auto word_of = [](int rank) { return "unmapped by " + std::to_string(rank); };
  std::vector<std::string> expected(group.size);
  for (int rank = 0; rank < group.size; ++rank) expected[rank] = word_of(rank);
  return group.all_gather(word_of(group.rank)) == expected;
}

}  // namespace

PeerMemory::PeerMemory(PeerGroup group, std::size_t bytes) : group_(std::move(group)) {
  if (group_.rank < 0 || group_.rank >= group_.size || !group_.all_gather || bytes == 0) {
    throw std::invalid_argument("peer memory needs a size, an all-gather and a rank in the group");
  }
  std::byte* const own_block = allocate_zeroed(bytes);
  Offer own{.rank = static_cast<std::size_t>(group_.rank), .bytes = bytes};
  check_cuda(cudaIpcGetMemHandle(&own.handle, own_block), "cudaIpcGetMemHandle");
  for (const Offer& offer : exchange(group_, own)) {
    blocks_.push_back(offer.rank == own.rank ? own_block : map(offer));
  }
}

void PeerMemory::close() {
  if (blocks_.empty()) return;
  const std::vector<std::byte*> blocks = std::exchange(blocks_, {});
  for (int rank = 0; rank < group_.size; ++rank) {
    if (rank == group_.rank) continue;
    check_cuda(cudaIpcCloseMemHandle(blocks[rank]), "cudaIpcCloseMemHandle");
  }
  if (all_have_unmapped(group_)) check_cuda(cudaFree(blocks[group_.rank]), "cudaFree");
}

}  // namespace kernels
