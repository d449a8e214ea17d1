// Communicators that are made from others, for the stand-in of nccl_library.cpp and its caller. As
// in NCCL, a non-blocking split returns success at once and fills in the child later.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "tests/end_to_end/subjects/nccl_library.hpp"

namespace {
constexpr int in_progress = 7;
}

// NOLINTBEGIN(readability-identifier-naming)
#ifdef AS_LIBRARY

int ncclCommSplit(Comm* comm, int /*color*/, int /*key*/, Comm** child, void* /*config*/) {
  *child = nullptr;
  comm->child = new Comm{comm->rank, comm->size};
  comm->variable = child;
  comm->busy_polls = 2;
  return 0;
}

int ncclCommShrink(Comm* comm, int* /*excluded*/, int count, Comm** child, void* /*config*/,
                   int /*flags*/) {
  *child = nullptr;
  *comm = {comm->rank, comm->size, new Comm{comm->rank, comm->size - count}, child, 2};
  return in_progress;
}

void finish_in_background(Comm* comm) {
  *comm->variable = comm->child;
  comm->busy_polls = 0;
}

int ncclCommGetAsyncError(Comm* comm, int* state) {
  if (comm->busy_polls == 1) finish_in_background(comm);
  if (comm->busy_polls > 0) --comm->busy_polls;
  *state = comm->busy_polls > 0 ? in_progress : 0;
  return 0;
}

int ncclCommUserRank(Comm* comm, int* rank) {
  *rank = comm->rank;
  return 0;
}

int ncclCommCount(Comm* comm, int* size) {
  *size = comm->size;
  return 0;
}

int ncclCommGetUniqueId(Comm* /*comm*/, Id* id) {
  *id = {{'g'}};
  return 0;
}

int ncclCommGrow(Comm* comm, int size, const Id* id, int rank, Comm** child, void* /*config*/) {
  if (id != nullptr && id->bytes != Id{{'g'}}.bytes) return 4;
  *child = new Comm{comm == nullptr ? rank : comm->rank, size};
  return 0;
}

#else

namespace {

void wait_for(Comm* comm) {
  for (int state = in_progress; state == in_progress;) ncclCommGetAsyncError(comm, &state);
}

/// The root of `parent` adds one rank to it, and hands that the id in a file.
Comm* grown(Comm* parent, int size, int rank, const std::string& file) {
  Id id;
  if (parent != nullptr && rank == 0) {
    ncclCommGetUniqueId(parent, &id);
    std::ofstream(file + ".part").write(id.bytes.data(), id.bytes.size());
    std::rename((file + ".part").c_str(), file.c_str());
  }
  while (parent == nullptr && !std::ifstream(file).read(id.bytes.data(), id.bytes.size()))
    usleep(1000);
  Comm* child = nullptr;
  const bool has_id = parent == nullptr || rank == 0;
  ncclCommGrow(parent, size, has_id ? &id : nullptr, parent == nullptr ? rank : -1, &child,
               nullptr);
  return child;
}

}  // namespace

Comm* child_of(Comm* world, const char* way) {
  const std::string how = way;
  const int rank = world->rank;
  int last = world->size - 1;
  Comm* child = nullptr;
  if (how == "grow") {
    Comm* fewer = nullptr;
    if (rank != last) ncclCommInitRank(&fewer, last, {{'f'}}, rank);
    // Two of one size from one parent must not be taken for the same.
    const std::string stem = std::getenv("ID_FILES");
    Comm* const first = grown(fewer, world->size, rank, stem + "-first");
    child = grown(fewer, world->size, rank, stem + "-second");
    if (rank != 0) ncclAllReduce(nullptr, nullptr, 5, 7, 0, first, nullptr);
    ncclAllReduce(nullptr, nullptr, 6, 7, 0, child, nullptr);
    if (rank == 0) ncclAllReduce(nullptr, nullptr, 5, 7, 0, first, nullptr);
  } else if (how == "split") {
    ncclCommSplit(world, 0, 0, &child, nullptr);
    wait_for(world);
  } else if (how == "shrink" && rank != last) {
    ncclCommShrink(world, &last, 1, &child, nullptr, 0);
    wait_for(world);
  } else if (how == "unpolled") {
    ncclCommSplit(world, 0, 0, &child, nullptr);
    finish_in_background(world);
    wait_for(child);
  } else if (how == "reused" || how == "unmapped") {
    void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Comm** const variable = static_cast<Comm**>(page);
    ncclCommSplit(world, 0, 0, variable, nullptr);
    finish_in_background(world);
    child = *variable;
    *variable = reinterpret_cast<Comm*>(8);  // NOLINT(performance-no-int-to-ptr)
    if (how == "unmapped") munmap(page, 1);
    wait_for(world);
  }
  return child;
}

#endif
// NOLINTEND(readability-identifier-naming)
