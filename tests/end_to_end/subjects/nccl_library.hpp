#pragma once

// The stand-in for NCCL that the `host` program calls.

#include <array>
#include <cstddef>

struct Id {
  std::array<char, 128> bytes{};
};

struct Comm {
  int rank = 0;
  int size = 0;
  Comm* child = nullptr;  ///< that is being made in the background, and where it goes
  Comm** variable = nullptr;
  int busy_polls = 0;
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int ncclCommInitRank(Comm** comm, int size, Id id, int rank);
int ncclAllReduce(const void* in, void* out, std::size_t count, int type, int op, Comm* comm,
                  void* stream);
int ncclAllReduceConfig(const void* in, void* out, std::size_t count, int type, int op, Comm* comm,
                        void* stream, const int* config);
int ncclCommRevoke(Comm* comm, int flags);
int ncclCommSplit(Comm* comm, int color, int key, Comm** child, void* config);
int ncclCommShrink(Comm* comm, int* excluded, int count, Comm** child, void* config, int flags);
int ncclCommGetAsyncError(Comm* comm, int* state);
int ncclCommUserRank(Comm* comm, int* rank);
int ncclCommCount(Comm* comm, int* size);
int ncclCommGetUniqueId(Comm* comm, Id* id);
int ncclCommGrow(Comm* comm, int size, const Id* id, int rank, Comm** child, void* config);
}
// NOLINTEND(readability-identifier-naming)

/// Does what NCCL's own thread would.
void finish_in_background(Comm* comm);

/// A communicator made from `world` in this way. Null on a rank that is left out.
Comm* child_of(Comm* world, const char* way);
