#include "core/model/nccl_call.hpp"

#include <array>
#include <cstddef>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

constexpr std::array operations = {"ncclCommInitRank",
                                   "ncclCommSplit",
                                   "ncclAllReduce",
                                   "ncclBroadcast",
                                   "ncclReduce",
                                   "ncclAllGather",
                                   "ncclReduceScatter",
                                   "ncclAlltoAll",
                                   "ncclGather",
                                   "ncclScatter",
                                   "ncclSend",
                                   "ncclRecv",
                                   "MPI_Comm_dup",
                                   "MPI_Comm_dup_with_info",
                                   "MPI_Comm_split",
                                   "MPI_Comm_split_type",
                                   "MPI_Comm_create",
                                   "MPI_Cart_create",
                                   "MPI_Cart_sub",
                                   "MPI_Graph_create",
                                   "MPI_Dist_graph_create",
                                   "MPI_Dist_graph_create_adjacent",
                                   "MPI_Barrier",
                                   "MPI_Bcast",
                                   "MPI_Reduce",
                                   "MPI_Allreduce",
                                   "MPI_Gather",
                                   "MPI_Gatherv",
                                   "MPI_Scatter",
                                   "MPI_Scatterv",
                                   "MPI_Allgather",
                                   "MPI_Allgatherv",
                                   "MPI_Alltoall",
                                   "MPI_Alltoallv",
                                   "MPI_Alltoallw",
                                   "MPI_Reduce_scatter",
                                   "MPI_Reduce_scatter_block",
                                   "MPI_Scan",
                                   "MPI_Exscan",
                                   "MPI_Ibarrier",
                                   "MPI_Ibcast",
                                   "MPI_Ireduce",
                                   "MPI_Iallreduce",
                                   "MPI_Igather",
                                   "MPI_Igatherv",
                                   "MPI_Iscatter",
                                   "MPI_Iscatterv",
                                   "MPI_Iallgather",
                                   "MPI_Iallgatherv",
                                   "MPI_Ialltoall",
                                   "MPI_Ialltoallv",
                                   "MPI_Ialltoallw",
                                   "MPI_Ireduce_scatter",
                                   "MPI_Ireduce_scatter_block",
                                   "MPI_Iscan",
                                   "MPI_Iexscan"};
static_assert(operations.size() == static_cast<std::size_t>(NcclOperation::mpi_iexscan) + 1);
// In the order of NCCL's enums, which are part of its ABI.
constexpr std::array types = {"int8",    "uint8", "int32",  "uint32",   "int64",      "uint64",
                              "float16", "float", "double", "bfloat16", "float8e4m3", "float8e5m2"};
constexpr std::array reductions = {"ncclSum", "ncclProd", "ncclMax", "ncclMin", "ncclAvg"};
constexpr std::array mpi_reductions = {"MPI_SUM", "MPI_PROD", "MPI_MAX", "MPI_MIN"};

template <class Names>
std::string name_in(const Names& names, int index, const char* other) {
  return index >= 0 && static_cast<std::size_t>(index) < names.size() ? names[index] : other;
}

}  // namespace

std::string describe(const NcclCall& call) {
  std::string text = name_in(operations, static_cast<int>(call.operation), "an unknown call");
  const bool mpi = is_mpi(call.operation);
  if (call.type >= 0) {
    text += " of " + counted(static_cast<long long>(call.count),
                             mpi ? "byte" : name_in(types, call.type, "element"));
  }
  if (call.reduction > 0) {
    text += " with " + (mpi ? name_in(mpi_reductions, call.reduction, "another reduction")
                            : name_in(reductions, call.reduction, "a custom reduction"));
  }
  if (call.root < 0) return text;
  const char* role = call.operation == NcclOperation::send      ? " to peer "
                     : call.operation == NcclOperation::receive ? " from peer "
                                                                : " with root ";
  return text + role + std::to_string(call.root);
}

}  // namespace muster
