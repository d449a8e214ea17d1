#pragma once

#include <cstdint>
#include <string>

namespace muster {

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
};

/// The arguments of an NCCL call on which all ranks of a communicator must agree.
struct NcclCall {
  NcclOperation operation = NcclOperation::init;
  std::uint64_t count = 0;
  std::int32_t type = -1;       ///< an ncclDataType_t
  std::int32_t reduction = -1;  ///< an ncclRedOp_t
  std::int32_t root = -1;       ///< or the peer of a send or a receive
  bool operator==(const NcclCall&) const = default;
};

/// As "ncclAllReduce of 1024 floats". The reduction is left out if it is a sum.
std::string describe(const NcclCall& call);

}  // namespace muster
