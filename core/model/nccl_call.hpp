#pragma once

#include <cstdint>
#include <string>

namespace muster {

/// MPI's collectives are lined up in the same way as NCCL's, and so are among these.
enum class NcclOperation : std::uint8_t {
  init,
  split,
  all_reduce,
  broadcast,
  reduce,
  all_gather,
  reduce_scatter,
  all_to_all,
  gather,
  scatter,
  send,
  receive,
  mpi_comm_dup,
  mpi_comm_dup_with_info,
  mpi_comm_split,
  mpi_comm_split_type,
  mpi_comm_create,
  mpi_cart_create,
  mpi_cart_sub,
  mpi_graph_create,
  mpi_dist_graph_create,
  mpi_dist_graph_create_adjacent,
  mpi_barrier,
  mpi_bcast,
  mpi_reduce,
  mpi_allreduce,
  mpi_gather,
  mpi_gatherv,
  mpi_scatter,
  mpi_scatterv,
  mpi_allgather,
  mpi_allgatherv,
  mpi_alltoall,
  mpi_alltoallv,
  mpi_alltoallw,
  mpi_reduce_scatter,
  mpi_reduce_scatter_block,
  mpi_scan,
  mpi_exscan,
  mpi_ibarrier,
  mpi_ibcast,
  mpi_ireduce,
  mpi_iallreduce,
  mpi_igather,
  mpi_igatherv,
  mpi_iscatter,
  mpi_iscatterv,
  mpi_iallgather,
  mpi_iallgatherv,
  mpi_ialltoall,
  mpi_ialltoallv,
  mpi_ialltoallw,
  mpi_ireduce_scatter,
  mpi_ireduce_scatter_block,
  mpi_iscan,
  mpi_iexscan,
};

/// The arguments of an NCCL call on which all ranks of a communicator must agree.
struct NcclCall {
  NcclOperation operation = NcclOperation::init;
  std::uint64_t count = 0;      ///< in bytes for MPI, where ranks may use different types
  std::int32_t type = -1;       ///< an ncclDataType_t
  std::int32_t reduction = -1;  ///< an ncclRedOp_t
  std::int32_t root = -1;       ///< or the peer of a send or a receive
  bool operator==(const NcclCall&) const = default;
};

constexpr bool is_mpi(NcclOperation operation) { return operation > NcclOperation::receive; }

/// As "ncclAllReduce of 1024 floats". The reduction is left out if it is a sum.
std::string describe(const NcclCall& call);

}  // namespace muster
