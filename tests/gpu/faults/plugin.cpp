// Code under test that knows nothing of muster, in a library that is opened at run time.

#include <nccl.h>

extern "C" ncclResult_t plugin_sum(float* data, size_t count, ncclComm_t comm,
                                   cudaStream_t stream) {
  return ncclAllReduce(data, data, count, ncclFloat, ncclSum, comm, stream);
}
