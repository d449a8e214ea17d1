// Built twice: as a library that stands in for NCCL, and as one that calls it. The `host` program
// opens the second with RTLD_LOCAL, as Python opens PyTorch.

#include <array>
#include <cstddef>
#include <cstdlib>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
struct Id {
  std::array<char, 128> bytes{};
};

extern "C" {
#ifdef AS_LIBRARY
int ncclCommInitRank(void** comm, int /*size*/, Id /*id*/, int /*rank*/) {
  static int handle = 0;
  *comm = &handle;
  return 0;
}
int ncclAllReduce(const void* /*in*/, void* /*out*/, std::size_t /*count*/, int /*type*/,
                  int /*op*/, void* /*comm*/, void* /*stream*/) {
  return 0;
}
int ncclAllReduceConfig(const void* /*in*/, void* /*out*/, std::size_t /*count*/, int /*type*/,
                        int /*op*/, void* /*comm*/, void* /*stream*/, const int* config) {
  return *config;
}
int ncclCommRevoke(void* /*comm*/, int /*flags*/) { return 0; }
#else
int ncclCommInitRank(void** comm, int size, Id id, int rank);
int ncclAllReduce(const void* in, void* out, std::size_t count, int type, int op, void* comm,
                  void* stream);
int ncclAllReduceConfig(const void* in, void* out, std::size_t count, int type, int op, void* comm,
                        void* stream, const int* config);
int ncclCommRevoke(void* comm, int flags);

/// Rank 1 does what `what` says in place of the second all-reduce.
int call_nccl(const char* what) {
  const int rank = std::stoi(std::getenv("RANK"));
  const std::string deed = rank == 1 ? what : "";
  constexpr int floats = 7;
  const int config = 0;
  void* comm = nullptr;
  ncclCommInitRank(&comm, std::stoi(std::getenv("WORLD_SIZE")), {}, rank);
  ncclAllReduce(nullptr, nullptr, 8, floats, 0, comm, nullptr);
  if (deed == "omits") return 0;
  if (deed == "revokes") return ncclCommRevoke(comm, 0);
  if (deed == "configures")
    return ncclAllReduceConfig(nullptr, nullptr, 16, floats, 0, comm, nullptr, &config);
  return ncclAllReduce(nullptr, nullptr, 16, floats, 0, comm, nullptr);
}
#endif
}
// NOLINTEND(readability-identifier-naming)
