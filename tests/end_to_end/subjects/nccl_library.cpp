// Built twice: as a library that stands in for NCCL, and as one that calls it. The `host` program
// opens the second with RTLD_LOCAL, as Python opens PyTorch.

#include "tests/end_to_end/subjects/nccl_library.hpp"

#include <cstdlib>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
#ifdef AS_LIBRARY
int ncclCommInitRank(Comm** comm, int size, Id /*id*/, int rank) {
  *comm = new Comm{rank, size};
  return 0;
}
int ncclAllReduce(const void* /*in*/, void* /*out*/, std::size_t /*count*/, int /*type*/,
                  int /*op*/, Comm* /*comm*/, void* /*stream*/) {
  return 0;
}
int ncclAllReduceConfig(const void* /*in*/, void* /*out*/, std::size_t /*count*/, int /*type*/,
                        int /*op*/, Comm* /*comm*/, void* /*stream*/, const int* config) {
  return *config;
}
int ncclCommRevoke(Comm* /*comm*/, int /*flags*/) { return 0; }
#else
/// Rank 1 does what `what` says in place of the second all-reduce. With CHILD, that is made on a
/// child of the first communicator.
int call_nccl(const char* what) {
  const int rank = std::stoi(std::getenv("RANK"));
  const std::string deed = rank == 1 ? what : "";
  constexpr int floats = 7;
  const int config = 0;
  Comm* comm = nullptr;
  ncclCommInitRank(&comm, std::stoi(std::getenv("WORLD_SIZE")), {}, rank);
  ncclAllReduce(nullptr, nullptr, 8, floats, 0, comm, nullptr);
  if (const char* way = std::getenv("CHILD")) comm = child_of(comm, way);
  if (deed == "omits" || comm == nullptr) return 0;
  if (deed == "revokes") return ncclCommRevoke(comm, 0);
  if (deed == "configures")
    return ncclAllReduceConfig(nullptr, nullptr, 16, floats, 0, comm, nullptr, &config);
  return ncclAllReduce(nullptr, nullptr, 16, floats, 0, comm, nullptr);
}
#endif
}
// NOLINTEND(readability-identifier-naming)
