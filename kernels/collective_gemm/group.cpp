#include "kernels/collective_gemm/group.hpp"

#include "kernels/nccl_check.hpp"

namespace kernels::collective_gemm {
namespace {

/// The group is closed after a failure too, or it would swallow the thread's later calls.
template <class Call>
void in_one_group(const char* what, std::int64_t calls, const Call& call) {
  check_nccl(ncclGroupStart(), what);
  ncclResult_t status = ncclSuccess;
  for (std::int64_t i = 0; i < calls && status == ncclSuccess; ++i) status = call(i);
  const ncclResult_t ended = ncclGroupEnd();
  check_nccl(status == ncclSuccess ? ended : status, what);
}

}  // namespace

Group::Group(ncclComm_t comm) : comm_(comm) {
  if (comm == nullptr) return;
  check_nccl(ncclCommUserRank(comm, &rank_), "asking for the rank");
  check_nccl(ncclCommCount(comm, &size_), "asking for the size");
}

void Group::all_gather(const bf16* shard, bf16* gathered, Runs runs, cudaStream_t stream) const {
  in_one_group("an all-gather", runs.count, [&](std::int64_t i) {
    return ncclAllGather(shard + i * runs.stride, gathered + i * size_ * runs.elements,
                         runs.elements, ncclBfloat16, comm_, stream);
  });
}

void Group::reduce_scatter(const bf16* terms, bf16* shard, Runs runs, cudaStream_t stream) const {
  in_one_group("a reduce-scatter", runs.count, [&](std::int64_t i) {
    return ncclReduceScatter(terms + i * size_ * runs.elements, shard + i * runs.stride,
                             runs.elements, ncclBfloat16, ncclSum, comm_, stream);
  });
}

void Group::all_reduce(bf16* values, std::int64_t count, cudaStream_t stream) const {
  check_nccl(ncclAllReduce(values, values, count, ncclBfloat16, ncclSum, comm_, stream),
             "an all-reduce");
}

void Group::all_reduce(std::initializer_list<Floats> arrays, cudaStream_t stream) const {
  if (size_ == 1) return;
  in_one_group("an all-reduce", std::ssize(arrays), [&](std::int64_t i) {
    const auto [values, count] = arrays.begin()[i];
    if (values == nullptr) return ncclSuccess;
    return ncclAllReduce(values, values, count, ncclFloat32, ncclSum, comm_, stream);
  });
}

}  // namespace kernels::collective_gemm
