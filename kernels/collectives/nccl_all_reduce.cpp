#include "kernels/collectives/nccl_all_reduce.hpp"

#include "kernels/collectives/shard_layout.hpp"
#include "kernels/nccl_check.hpp"

namespace kernels {

template <class T>
void nccl_all_reduce(const T* input, T* output, std::size_t count, ncclComm_t comm,
                     cudaStream_t stream, ncclRedOp_t operation) {
  check_nccl(ncclAllReduce(input, output, count, nccl_type(input), operation, comm, stream),
             "ncclAllReduce");
}

template <class T>
void nccl_scatter_gather(const T* input, T* output, std::size_t count, ncclComm_t comm,
                         cudaStream_t stream) {
  int rank = 0;
  int world_size = 0;
  check_nccl(ncclCommUserRank(comm, &rank), "ncclCommUserRank");
  check_nccl(ncclCommCount(comm, &world_size), "ncclCommCount");
  const ShardLayout layout(count, world_size);

  // A rank's shard at its own place in the array is the one overlap that NCCL allows in each call.
  T* const shard = output + layout.offset(rank);
  const ncclDataType_t type = nccl_type(input);
  check_nccl(ncclReduceScatter(input, shard, layout.shard_size(), type, ncclSum, comm, stream),
             "ncclReduceScatter");
  check_nccl(ncclAllGather(shard, output, layout.shard_size(), type, comm, stream),
             "ncclAllGather");
}

template void nccl_all_reduce(const std::int64_t*, std::int64_t*, std::size_t, ncclComm_t,
                              cudaStream_t, ncclRedOp_t);
template void nccl_all_reduce(const float*, float*, std::size_t, ncclComm_t, cudaStream_t,
                              ncclRedOp_t);
template void nccl_all_reduce(const __nv_bfloat16*, __nv_bfloat16*, std::size_t, ncclComm_t,
                              cudaStream_t, ncclRedOp_t);

template void nccl_scatter_gather(const std::int64_t*, std::int64_t*, std::size_t, ncclComm_t,
                                  cudaStream_t);
template void nccl_scatter_gather(const float*, float*, std::size_t, ncclComm_t, cudaStream_t);
template void nccl_scatter_gather(const __nv_bfloat16*, __nv_bfloat16*, std::size_t, ncclComm_t,
                                  cudaStream_t);

}  // namespace kernels
