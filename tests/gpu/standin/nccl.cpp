#include "tests/gpu/standin/nccl.hpp"

#include <atomic>
#include <chrono>
#include <thread>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct ncclComm {
  int device = 0;
  std::atomic<bool> aborted = false;
};

standin::Work standin::stuck_collective(ncclComm_t comm) {
  return [comm] { return comm->aborted ? cudaSuccess : cudaErrorNotReady; };
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  return ncclSuccess;
}

ncclResult_t pncclCommInitRank(ncclComm_t* comm, int /*size*/, ncclUniqueId /*id*/, int /*rank*/) {
  standin::record("ncclCommInitRank");
  *comm = new ncclComm;
  cudaGetDevice(&(*comm)->device);
  return ncclSuccess;
}

ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) {
  *device = comm->device;
  return ncclSuccess;
}

ncclResult_t pncclCommGetAsyncError(ncclComm_t /*comm*/, ncclResult_t* state) {
  return *state = ncclSuccess;
}

ncclResult_t pncclCommDestroy(ncclComm_t comm) {
  delete comm;
  return ncclSuccess;
}

/// As NCCL's does, it lets the kernels go, and then waits until their graphs are destroyed.
ncclResult_t pncclCommAbort(ncclComm_t comm) {
  standin::record("ncclCommAbort");
  comm->aborted = true;
  while (standin::live_graphs() > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return ncclSuccess;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
