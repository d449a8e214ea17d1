#include "core/model/nccl_call.hpp"

#include <array>
#include <cstddef>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

constexpr std::array operations = {"ncclCommInitRank",  "ncclCommSplit", "ncclAllReduce",
                                   "ncclBroadcast",     "ncclReduce",    "ncclAllGather",
                                   "ncclReduceScatter", "ncclAlltoAll",  "ncclGather",
                                   "ncclScatter",       "ncclSend",      "ncclRecv"};
// In the order of NCCL's enums, which are part of its ABI.
constexpr std::array types = {"int8",    "uint8", "int32",  "uint32",   "int64",      "uint64",
                              "float16", "float", "double", "bfloat16", "float8e4m3", "float8e5m2"};
constexpr std::array reductions = {"ncclSum", "ncclProd", "ncclMax", "ncclMin", "ncclAvg"};

template <class Names>
std::string name_in(const Names& names, int index, const char* other) {
  return index >= 0 && static_cast<std::size_t>(index) < names.size() ? names[index] : other;
}

}  // namespace

std::string describe(const NcclCall& call) {
  std::string text = name_in(operations, static_cast<int>(call.operation), "an unknown call");
  if (call.type >= 0) {
    text +=
        " of " + counted(static_cast<long long>(call.count), name_in(types, call.type, "element"));
  }
  if (call.reduction > 0)
    text += " with " + name_in(reductions, call.reduction, "a custom reduction");
  if (call.root < 0) return text;
  const char* role = call.operation == NcclOperation::send      ? " to peer "
                     : call.operation == NcclOperation::receive ? " from peer "
                                                                : " with root ";
  return text + role + std::to_string(call.root);
}

}  // namespace muster
